import { LRUCache } from 'lru-cache'
import * as Action from '../protocol/Action.ts'
import type { Crypto } from '../protocol/Crypto.ts'
import type { Delegation } from '../protocol/Delegation.ts'
import * as DelegationChain from '../protocol/DelegationChain.ts'
import * as Invocation from '../protocol/Invocation.ts'
import * as McpScope from '../protocol/McpScope.ts'
import { Refusal } from '../protocol/Refusal.ts'
import * as Revocation from '../protocol/Revocation.ts'
import * as Verification from '../protocol/Verification.ts'
import * as Wire from '../protocol/Wire.ts'
import { quorumOf } from '../relays/lookup.ts'
import type { Relays } from '../relays/socket.ts'
import { parseRelayUrls } from '../relays/urls.ts'
import { RevocationWatch } from './revocation-watch.ts'
import { defaultMostRevocations, Revocations } from './revocations.ts'
import type { AuthorityStore, Revoked, Revoker } from './store.ts'

export interface AuthorityOptions {
  crypto: Crypto
  store: AuthorityStore
  /** With `'none'`, only revocations that are handed to `revoke` are known. */
  relays: Omit<Relays, 'crypto'> | 'none'
  /** Milliseconds that an action's time may differ from the clock. */
  maxSkew?: number
  /** Past this many, only revocations of delegations that a call has demanded are stored. */
  mostRevocations?: number
  now?: () => number
}

/** Anyone can delegate to themselves, so a call must say whose delegations count. */
export interface Demand {
  principals: readonly string[] | 'anyone'
  /** One link of the action's chain must have this id. */
  delegationId?: string
}

export type Call = Invocation.Invocation & Demand & { /** The request's `params._meta`. */ meta: unknown }

/** A call that passed every check but those which `commit` makes. */
export interface Admission {
  action: Action.Action
  chain: DelegationChain.DelegationChain
  /** Durably uses the action up and counts the call. The tool may run only once this resolves. */
  commit(): Promise<void>
}

/** Every method refuses by throwing a `Refusal`. */
export interface Authority {
  /** Takes a delegation or `{delegation, subdelegations}`. */
  register(value: unknown): Promise<DelegationChain.DelegationChain>
  /** The revocation is in force when this resolves. */
  revoke(value: unknown): Promise<Revocation.Revocation>
  /** The registered chain that ends in this link. */
  find(id: string): Promise<DelegationChain.DelegationChain | undefined>
  /** Consumes nothing, so an action survives a later refusal such as a 402. */
  check(call: Call): Promise<Admission>
  /** `check`, then `commit`. */
  admit(call: Call): Promise<Admission>
  close(): void
}

interface Registered {
  chain: DelegationChain.DelegationChain
  revokers: Revoker[]
}

const upkeepEvery = 5000
/** Replay records outlive the freshness bound by this much, for servers whose clocks differ. */
const replayMargin = 60_000

/**
 * @example
 * const authority = createAuthority({ crypto, store, relays: { urls, connect: openWebSocket } })
 * await authority.admit({ server, tool: params.name, arguments: params.arguments, meta: params._meta, principals })
 */
export function createAuthority(options: AuthorityOptions): Authority {
  const { crypto, store, maxSkew = Verification.defaultMaxSkew, now = Date.now } = options
  const revocations = new Revocations(store, options.mostRevocations ?? defaultMostRevocations)
  const watch =
    options.relays === 'none'
      ? undefined
      : new RevocationWatch(relaysOf(options.relays, crypto), now, (found) => revocations.keep(found))
  const verified = new LRUCache<string, Registered>({
    maxSize: 32 * 1024 * 1024,
    sizeCalculation: ({ chain }) => JSON.stringify(DelegationChain.toWire(chain)).length,
  })
  const upkeep = setInterval(() => {
    watch?.refreshDue()
    // A store that cannot be written says so at the next commit.
    store.prune(now() - maxSkew - replayMargin).catch(() => {})
  }, upkeepEvery)
  upkeep.unref?.()

  function remember(chain: DelegationChain.DelegationChain): Registered {
    const revokers = chain.links.flatMap((link) =>
      Revocation.revokersOf(link).map((address) => ({ delegationId: link.id, address })),
    )
    const registered = { chain, revokers }
    verified.set(chain.leaf.id, registered)
    return registered
  }

  async function load(leafId: string): Promise<Registered | undefined> {
    const links: Delegation[] = []
    for (let id: string | undefined = leafId; id; ) {
      const link = await store.link(id)
      if (!link) return undefined
      links.unshift(link)
      id = link.kind === 'agent-subdelegation' ? link.parent_id : undefined
    }
    return remember(DelegationChain.verify(crypto, links))
  }

  async function assertUnrevoked({ chain, revokers }: Registered): Promise<void> {
    const unchecked = await watch?.check(chain)
    const revoked = (await store.revoked(revokers)) ?? revocations.unstored(revokers)
    if (revoked) throw toRefusal(revoked)
    if (unchecked) throw unchecked
  }

  async function check(call: Call): Promise<Admission> {
    const stamp = (call.meta as Record<string, unknown> | null | undefined)?.[Wire.meta.action]
    if (!stamp)
      throw new Refusal('unsigned', `This call needs a signed action in _meta["${Wire.meta.action}"].`)
    const action = Action.parse(stamp)
    const registered = verified.get(action.delegation_id) ?? (await load(action.delegation_id))
    if (!registered) {
      throw new Refusal(
        'unsigned',
        `Delegation ${action.delegation_id} is not registered here.`,
        'unregistered',
      )
    }
    const { chain, revokers } = registered
    assertDemanded(chain, call)
    await assertUnrevoked(registered)
    const content = Invocation.content(crypto, call)
    const exercised = Verification.live(action, { crypto, chain, revocations: [], content }, now(), maxSkew)
    McpScope.assertNames(exercised, call.server, call.tool)
    const signedAt = Date.parse(action.signed_at)

    async function commit(): Promise<void> {
      // The call may have waited since it was checked.
      DelegationChain.assertCurrent(chain, now())
      Verification.assertFresh(signedAt, now(), maxSkew)
      const unstored = revocations.unstored(revokers)
      if (unstored) throw toRefusal(unstored)
      const allowances = McpScope.allowances(chain, exercised)
      const outcome = await store.consume({ actionId: action.id, signedAt, revokers, allowances })
      if (outcome === 'already used')
        throw new Refusal(outcome, 'An action is good for one call. Sign a new one.')
      if (outcome === 'exhausted') throw McpScope.exhausted()
      if (outcome !== 'consumed') throw toRefusal(outcome)
      if (call.delegationId || call.principals !== 'anyone') revocations.vouch(chain)
    }
    return { action, chain, commit }
  }

  return {
    check,
    find: async (id) => (verified.get(id) ?? (await load(id)))?.chain,
    async admit(call) {
      const admission = await check(call)
      await admission.commit()
      return admission
    },
    async register(value) {
      const chain = DelegationChain.verify(crypto, value)
      DelegationChain.assertNotEnded(chain, now())
      await store.register(chain.links.map(({ envelope }) => envelope))
      await assertUnrevoked(remember(chain))
      return chain
    },
    async revoke(value) {
      const revocation = Revocation.verify(crypto, value)
      const link = await store.link(revocation.delegation_id)
      if (link)
        Revocation.assertMayRevoke(
          { id: link.id, principal: link.principal.address, agent: link.agent.address },
          revocation.signer.address,
        )
      if (await revocations.keep(revocation)) return revocation
      throw new Refusal(
        'unchecked',
        "This server's store of revocations is full, so it may forget this one. Publish it to the relays.",
      )
    },
    close() {
      clearInterval(upkeep)
      watch?.close()
    },
  }
}

function relaysOf(given: Omit<Relays, 'crypto'>, crypto: Crypto): Relays {
  const relays = { ...given, urls: parseRelayUrls(given.urls), crypto }
  if (given.quorum !== undefined && quorumOf(relays) > relays.urls.length) {
    throw new RangeError(
      `A quorum of ${given.quorum} needs more than the ${relays.urls.length} relays given.`,
    )
  }
  return relays
}

function assertDemanded(
  { root, links }: DelegationChain.DelegationChain,
  { principals, delegationId }: Demand,
): void {
  if (delegationId && !links.some(({ id }) => delegationId.replace(/^0x/, '') === id)) {
    throw new Refusal(
      'E_DELEGATION_MISMATCH',
      `This session takes only actions under delegation ${delegationId}.`,
    )
  }
  if (principals !== 'anyone' && !principals.includes(root.principal)) {
    throw new Refusal('E_DELEGATION_MISMATCH', `This service takes no delegations from ${root.principal}.`)
  }
}

function toRefusal({ delegationId, address, signedAt }: Revoked): Refusal {
  return Revocation.toRefusal({ delegation_id: delegationId, signer: { address }, signed_at: signedAt })
}
