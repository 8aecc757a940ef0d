// Runs forge with the given arguments, and exits as it does. `npx forge` exits with 0 when tests fail.
import { spawnSync } from 'node:child_process'
import { foundryBinary } from '../../cli/stack/foundry.ts'
import { packageRoot } from '../../cli/stack/package-root.ts'

const forge = spawnSync(foundryBinary('forge'), process.argv.slice(2), { cwd: packageRoot, stdio: 'inherit' })
if (forge.error) throw forge.error
process.exit(forge.status ?? 1)
