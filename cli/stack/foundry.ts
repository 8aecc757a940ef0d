import { createRequire } from 'node:module'

/** The platform's own binary. The npm wrappers around it lose its exit code and its signals. */
export function foundryBinary(tool: 'anvil' | 'forge'): string {
  const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`
  const file = process.platform === 'win32' ? `${tool}.exe` : tool
  return createRequire(import.meta.url).resolve(`@foundry-rs/${tool}-${platform}/bin/${file}`)
}
