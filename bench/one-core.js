// Preloaded into a node, this hides the spare cores, so that it starts no recovery thread.
import { syncBuiltinESMExports } from 'node:module'
import os from 'node:os'

os.availableParallelism = () => 1
syncBuiltinESMExports()
