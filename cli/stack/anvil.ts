import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { foundryBinary } from './foundry.ts'

export interface Anvil {
  rpc: string
  stop(): Promise<void>
}

/** The local chain's keys are public, so it listens on loopback alone. */
export function anvilCommand(port: number): { command: string; args: string[] } {
  return {
    command: foundryBinary('anvil'),
    args: ['--host', '127.0.0.1', '--port', `${port}`, '--chain-id', `${Deployment.localChainId}`],
  }
}

/** An empty chain, by default on a free port. It ends with this process. */
export async function startAnvil({ port = 0, args = [] as string[] } = {}): Promise<Anvil> {
  const anvil = anvilCommand(port)
  const child = spawn(anvil.command, [...anvil.args, ...args], { stdio: ['ignore', 'pipe', 'inherit'] })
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
