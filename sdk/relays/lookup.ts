import { attempt } from '../protocol/Crypto.ts'
import * as DelegationChain from '../protocol/DelegationChain.ts'
import * as Json from '../protocol/Json.ts'
import { Refusal } from '../protocol/Refusal.ts'
import * as Revocation from '../protocol/Revocation.ts'
import { envelopeOf, kinds, prefixes } from './event.ts'
import { type Reading, read } from './read.ts'
import type { Relays } from './socket.ts'

export interface Lookup {
  /** Valid, and signed by someone who may revoke. One counts wherever it came from, and for ever. */
  revocations: Revocation.Revocation[]
  /** Whether finding none means that there are none. */
  complete: boolean
  readings: Reading[]
}

export function quorumOf({ urls, quorum }: Relays): number {
  return Math.max(1, quorum ?? urls.length - 1)
}

/** Asks every relay for revocations of any link of these chains. */
export async function findRevocations(
  relays: Relays,
  chains: readonly DelegationChain.DelegationChain[],
  onFound?: (revocation: Revocation.Revocation) => void,
): Promise<Lookup> {
  const ids = new Set(chains.flatMap(({ links }) => links.map(({ id }) => id)))
  const filter = { kinds: [kinds.revocation], '#t': [...ids] }
  // Copies of one revocation may carry different anchors, and a forger may have spoiled one.
  const found = new Map<string, Revocation.Revocation>()
  const readings = await Promise.all(
    relays.urls.map((url) =>
      read(relays, url, filter, (event) => {
        const revocation = attempt(() => Revocation.verify(relays.crypto, envelopeOf(event)))
        if (!revocation || !chains.some((chain) => Revocation.concerns(chain, revocation))) return
        found.set(revocation.id + JSON.stringify(revocation.ots), revocation)
        onFound?.(revocation)
      }),
    ),
  )
  const answers = readings.filter(({ status }) => status === 'answered').length
  const complete = answers >= quorumOf(relays) && !readings.some(({ status }) => status === 'cut off')
  return { revocations: [...found.values()], complete, readings }
}

/** Why an incomplete lookup proves nothing. Relays are named by host, as their URLs may hold a key. */
export function uncheckedRefusal(readings: readonly Reading[]): Refusal {
  const causes = readings.flatMap(({ url, cause }) => (cause ? `${new URL(url).host}: ${cause}` : []))
  const why =
    readings.length === 0 ? 'no relay is configured' : causes.join('; ') || 'too few relays answered'
  return new Refusal('unchecked', `Whether the delegation is revoked could not be checked (${why}).`)
}

/** The published delegation with this id, if a relay has a genuine copy. */
export async function findDelegation(
  relays: Relays,
  id: string,
): Promise<DelegationChain.DelegationChain | undefined> {
  const filter = { kinds: [kinds.delegation], '#d': [prefixes.delegation + id] }
  let found: DelegationChain.DelegationChain | undefined
  await Promise.all(
    relays.urls.map((url) =>
      read(relays, url, filter, (event) => {
        const envelope = envelopeOf(event)
        if (!Json.isObject(envelope) || envelope.id !== id) return
        found ??= attempt(() => DelegationChain.verify(relays.crypto, [envelope]))
      }),
    ),
  )
  return found
}
