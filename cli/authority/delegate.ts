import { writeFileSync } from 'node:fs'
import { quote } from 'shell-quote'
import { registerDelegation } from '../../sdk/client/node-authority.ts'
import * as BitcoinAddress from '../../sdk/protocol/BitcoinAddress.ts'
import * as Delegation from '../../sdk/protocol/Delegation.ts'
import * as DelegationChain from '../../sdk/protocol/DelegationChain.ts'
import * as Envelope from '../../sdk/protocol/Envelope.ts'
import * as McpScope from '../../sdk/protocol/McpScope.ts'
import { publishChain } from '../../sdk/relays/publish.ts'
import { reportNodes, reportRelays } from './delivery.ts'
import { parseExpiry } from './expiry.ts'
import { assertFree, crypto, readChain, readKey, relaysFrom, say, signDraft } from './inputs.ts'
import type { RelayOptions } from './options.ts'

export interface DelegateOptions extends RelayOptions {
  agent?: string
  server?: string[]
  tool?: string[]
  maxCalls?: number
  scope?: string[]
  expires?: string
  key?: string
  principal?: string
  parent?: string
  out?: string
  publish?: boolean
  node?: string[]
  permissive?: boolean
}

export async function delegate(options: DelegateOptions): Promise<void> {
  assertFree(options.out)
  const mode = options.permissive ? 'permissive' : 'strict'
  const relays = options.publish ? await relaysFrom(options) : undefined
  if (relays?.urls.length === 0) throw new Error('There is no relay to publish to. Name one with --relay.')
  const parent = options.parent ? await readChain(options.parent, mode) : undefined
  const named = options.principal ? BitcoinAddress.parse(options.principal) : parent?.leaf.agent
  const key = options.key ? readKey(options.key, named ? [named] : []) : undefined
  const principal = named ?? key?.address
  if (!principal) throw new Error('Give --key FILE, or --principal ADDRESS to sign in a wallet.')

  const now = Date.now()
  const expiresAt = options.expires === undefined ? undefined : parseExpiry(options.expires, now)
  const agent = options.agent ?? (await import('./paired.ts')).pairedAgent()
  const terms = { agent, scopes: await scopesOf(options), expiresAt, mode, now } as const
  const draft = parent
    ? DelegationChain.draft(crypto, parent, terms)
    : Delegation.draft(crypto, { ...terms, principal })
  const signed = await signDraft(draft, key)
  const chain = parent
    ? DelegationChain.extend(crypto, parent, signed, mode)
    : DelegationChain.verify(crypto, signed, mode)

  const out = options.out ?? `${signed.id.slice(0, 12)}.${parent ? 'chain.json' : 'delegation'}`
  writeFileSync(out, Envelope.toFile(parent ? DelegationChain.toWire(chain) : signed), { flag: 'wx' })
  say(
    `Delegation ${signed.id} is in ${out}.`,
    `Until ${signed.expires_at}, ${chain.leaf.agent} may:`,
    ...signed.scopes.map((scope) => `  ${scope}`),
  )
  if (!options.agent)
    say(`To make this machine's calls under it: farebox connect --delegation ${quote([out])}`)
  const isPublished = !relays || reportRelays(await publishChain(relays, chain))
  const registered = await reportNodes(options.node ?? [], (endpoint) =>
    registerDelegation(fetch, endpoint, chain),
  )
  if (!isPublished || !registered.every(Boolean)) process.exitCode = 1
}

async function scopesOf({ server = [], tool, maxCalls, scope = [] }: DelegateOptions): Promise<string[]> {
  if (server.length === 0 && !tool && (maxCalls || scope.length === 0)) {
    throw new Error('Name what the agent may call: --tool NAME, --server URL, both, or --scope.')
  }
  if (maxCalls && scope.length > 0) {
    throw new Error('--max-calls would not limit a --scope. Write max_invocations<=N in the scope itself.')
  }
  const names = tool?.flatMap((text) => text.split(',').map((name) => name.trim()))
  const targets =
    server.length === 0 && names
      ? await (await import('./paired.ts')).listedTools(names)
      : server.flatMap((url) => (names ?? [undefined]).map((name) => ({ server: url, tool: name })))
  return [...targets.map((target) => McpScope.grant({ ...target, maxInvocations: maxCalls })), ...scope]
}
