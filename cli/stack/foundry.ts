import { createRequire } from 'node:module'
import * as Deployment from '../../sdk/protocol/Deployment.ts'

/** The platform's own binary. The npm wrappers around it lose its exit code and its signals. */
export function foundryBinary(tool: 'anvil' | 'forge'): string {
  const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`
  const file = process.platform === 'win32' ? `${tool}.exe` : tool
  return createRequire(import.meta.url).resolve(`@foundry-rs/${tool}-${platform}/bin/${file}`)
}

/** The local chain's keys are public, so it listens on loopback alone. */
export function anvilCommand(port: number): { command: string; args: string[] } {
  return {
    command: foundryBinary('anvil'),
    args: ['--host', '127.0.0.1', '--port', `${port}`, '--chain-id', `${Deployment.localChainId}`],
  }
}
