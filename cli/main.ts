import { allCommands } from './all-commands.ts'
import { runProgram } from './program.ts'

await runProgram(allCommands)
