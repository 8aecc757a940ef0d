import { writeFileSync } from 'node:fs'
import { sendRevocation } from '../../sdk/client/node-authority.ts'
import type * as Delegation from '../../sdk/protocol/Delegation.ts'
import * as Envelope from '../../sdk/protocol/Envelope.ts'
import * as Json from '../../sdk/protocol/Json.ts'
import * as Revocation from '../../sdk/protocol/Revocation.ts'
import * as Scope from '../../sdk/protocol/Scope.ts'
import { publishRevocation } from '../../sdk/relays/publish.ts'
import { guardedFetch } from '../../sdk/system/guarded-fetch.ts'
import { readAllObjects } from '../../sdk/system/json-file.ts'
import { reportNodes, reportRelays } from './delivery.ts'
import { assertFree, crypto, readKey, relaysFrom, say, signDraft, toChain } from './inputs.ts'
import type { RelayOptions } from './options.ts'

export interface RevokeOptions extends RelayOptions {
  key?: string
  asAgent?: boolean
  reason?: string
  node?: string[]
  out?: string
}

export async function revoke(file: string, options: RevokeOptions): Promise<void> {
  const relays = await relaysFrom(options)
  const values = await readAllObjects(file)
  const isSigned = Json.isObject(values[0]) && 'delegation_id' in values[0]
  const link = isSigned ? undefined : toChain(values, 'permissive').leaf
  const { revocation, saved } = link
    ? await sign(link, options)
    : { revocation: Revocation.verify(crypto, values[0]), saved: file }

  const given = options.node ?? []
  const inScopes = link ? serversOf(link).filter((server) => !given.includes(server)) : []
  const guarded = guardedFetch({ allowLoopback: true })
  const [isPublished, told, others] = await Promise.all([
    relays.urls.length > 0 ? publishRevocation(relays, revocation).then(reportRelays) : undefined,
    reportNodes(given, (endpoint) => sendRevocation(fetch, endpoint, revocation)),
    reportNodes(inScopes, (endpoint) => sendRevocation(guarded, endpoint, revocation)),
  ])
  const allNodes = [...told, ...others]
  if (!told.every(Boolean) || !(isPublished ?? (allNodes.length > 0 && allNodes.every(Boolean)))) {
    throw new Error(
      `The revocation is not in force everywhere. Send it again: farebox revoke ${saved} --relay URL --node URL`,
    )
  }
  say(
    `Delegation ${revocation.delegation_id} is revoked${isPublished ? '' : ' at those nodes. No relay was told'}.`,
  )
}

async function sign(
  link: Delegation.Verified,
  { key: keyFile, asAgent, reason, out }: RevokeOptions,
): Promise<{ revocation: Revocation.Revocation; saved: string }> {
  assertFree(out)
  const key = keyFile ? readKey(keyFile, Revocation.revokersOf(link)) : undefined
  const signer = key?.address ?? (asAgent ? link.agent : link.principal)
  const revocation = await signDraft(Revocation.draft(crypto, link, { signer, reason: reason?.trim() }), key)
  const saved = out ?? `${revocation.id.slice(0, 12)}.revocation`
  try {
    writeFileSync(saved, Envelope.toFile(revocation), { flag: 'wx' })
    say(`The revocation is in ${saved}.`)
  } catch (error) {
    // Stopping the agent matters more than the copy.
    say(
      `The revocation could not be saved (${(error as Error).message}). Keep this:`,
      JSON.stringify(revocation),
    )
  }
  return { revocation, saved }
}

function serversOf({ scopes }: Delegation.Verified): string[] {
  const servers = scopes.flatMap((scope) => Scope.constraint(scope, 'server') ?? [])
  return [...new Set(servers.filter(({ operator }) => operator === '=').map(({ value }) => value))]
}
