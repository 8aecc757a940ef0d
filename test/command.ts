import { Command } from 'commander'
import { vi } from 'vitest'

/** Runs a command line in this process, and gives its exit code and all that it printed. */
export function commandLine(...commands: ((program: Command) => void)[]) {
  return async (...args: string[]) => {
    const lines: string[] = []
    const spies = (['log', 'error'] as const).map((name) =>
      vi.spyOn(console, name).mockImplementation((line) => lines.push(line)),
    )
    const program = new Command('farebox').exitOverride().configureOutput({ writeErr: () => {} })
    for (const register of commands) register(program)
    await program.parseAsync(args, { from: 'user' }).catch((error) => {
      lines.push(error.message)
      process.exitCode = 1
    })
    const code = process.exitCode ?? 0
    process.exitCode = undefined
    for (const spy of spies) spy.mockRestore()
    return { code, text: lines.join('\n') }
  }
}
