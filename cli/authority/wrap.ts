import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio'
import { claimStdout } from '../../sdk/bridge/server.ts'
import { proxyWithStamps } from '../../sdk/bridge/stamping-proxy.ts'
import { createStamper } from '../../sdk/client/stamper.ts'
import type { Signer } from '../../sdk/protocol/Bip322.ts'
import * as DelegationChain from '../../sdk/protocol/DelegationChain.ts'
import { printable, Refusal } from '../../sdk/protocol/Refusal.ts'
import { openHomeAuditLog } from '../../sdk/system/audit-log.ts'
import { homeFolder } from '../../sdk/system/home.ts'
import { crypto, readChain, readKey } from './inputs.ts'

export interface WrapOptions {
  delegation?: string
  key?: string
}

export async function wrap(server: string, options: WrapOptions): Promise<void> {
  const output = claimStdout()
  const { chain, signer } = await agentFrom(options)
  DelegationChain.assertNotEnded(chain, Date.now())
  const audit = openHomeAuditLog(homeFolder())
  const stamper = createStamper({ chain: DelegationChain.toWire(chain), signer, crypto, fetch, audit })
  if (!stamper.admits(server)) {
    const scopes = printable(chain.leaf.envelope.scopes.slice(0, 5).join(' '))
    throw new Refusal(
      'E_SCOPE_DENIED',
      `The delegation covers no tool at exactly ${server}. It grants ${scopes}`,
    )
  }
  const token = process.env.FAREBOX_WRAP_TOKEN?.trim()
  const local = new StdioServerTransport(process.stdin, output, { maxBufferSize: 64 * 1024 * 1024 })
  process.stdin.once('end', () => local.close())
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => local.close())
  await proxyWithStamps({
    local,
    remote: new StreamableHTTPClientTransport(new URL(server), {
      authProvider: token ? { token: async () => token } : undefined,
    }),
    server,
    stamper,
    log: (line) => console.error(`farebox: ${line}`),
  })
}

async function agentFrom({
  delegation,
  key,
}: WrapOptions): Promise<{ chain: DelegationChain.DelegationChain; signer: Signer }> {
  const given = delegation ? await readChain(delegation) : undefined
  if (given && key) return { chain: given, signer: readKey(key, [given.leaf.agent]) }
  const { agentOf, loadPairing } = await import('../../sdk/bridge/pairing.ts')
  const { savedDelegation } = await import('../../sdk/bridge/delegation.ts')
  const pairing = key ? undefined : loadPairing(homeFolder())
  const chain = given ?? (pairing && savedDelegation(homeFolder(), pairing, crypto))
  if (!pairing || !chain)
    throw new Error("Give the delegation's file with --delegation, and its agent's key file with --key.")
  return { chain, signer: agentOf(pairing, crypto) }
}
