import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { anvilCommand } from '../cli/stack/foundry.ts'

/** An empty chain, on a free port. It ends with this process. */
export async function startAnvil() {
  const anvil = anvilCommand(0)
  const child = spawn(anvil.command, anvil.args, { stdio: ['ignore', 'pipe', 'inherit'] })
  const kill = (): boolean => child.kill('SIGKILL')
  const exited = once(child, 'exit').finally(() => process.off('exit', kill))
  process.on('exit', kill)

  for await (const line of createInterface({ input: child.stdout })) {
    const [, address] = /^Listening on (\S+)/.exec(line) ?? []
    if (!address) continue
    // Anvil logs every request, and would block on a full pipe.
    setImmediate(() => child.stdout.resume())
    return {
      rpc: `http://${address}`,
      async stop() {
        kill()
        await exited
      },
    }
  }
  throw new Error(`anvil exited with code ${(await exited)[0]} before it listened.`)
}
