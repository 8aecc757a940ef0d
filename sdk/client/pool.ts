import type { Service } from '../protocol/Service.ts'
import { assertNotAvoided } from './avoidance.ts'
import type { Call } from './call.ts'
import { cancelledError } from './call-error.ts'
import type { Context } from './context.ts'
import { hasRoom, isBusy, type SessionRecord } from './ledger.ts'
import { assertServes, open } from './opener.ts'
import { ceiling } from './price.ts'
import { tryTurn } from './turn.ts'

/** The right to send one voucher on one session. */
export interface Claim {
  session: SessionRecord
  key: string
  /** The session's total plus its price. */
  amount: bigint
  /** `resumed` takes over a call that the node may already have served. */
  origin: 'opened' | 'reused' | 'resumed'
}

export interface Pool {
  /** Resolves to `undefined` if the service turns out to be free. */
  claim(call: Call): Promise<Claim | undefined>
  /** Takes over the pending call with this key, if the session still has it. */
  resume(sessionId: bigint, key: string): Promise<Claim | undefined>
  /** Lets the next call in this process look for a session, without waiting for its poll. */
  release(claim: Claim): void
}

/** How often a waiting call looks at what other processes have done, at first and at the slowest. */
const polls = { first: 10, slowest: 250 }

export function createPool(context: Context): Pool {
  const { listing, ledger, timing, stamper } = context
  /** Sessions that calls of this client hold or are taking, which the others need not try. */
  const taken = new Set<bigint>()
  const waiting = new Set<{ serviceId: bigint; wake: () => void }>()

  async function take(id: bigint, call: Call, origin: Claim['origin']): Promise<Claim | undefined> {
    if (taken.has(id)) return undefined
    taken.add(id)
    let session: SessionRecord | undefined
    try {
      const { key, fingerprint } = call
      session = await ledger.sessions.amend(id, (record) => {
        const until = Date.now() + timing.lease
        if (origin !== 'resumed') {
          return isFree(record) ? { pending: { key, fingerprint, keyed: isKeyed(call), until } } : undefined
        }
        return record.pending && isRetryOf(call, record)
          ? { pending: { ...record.pending, until } }
          : undefined
      })
    } finally {
      if (!session) taken.delete(id)
    }
    return session && toClaim(session, origin)
  }

  /** Resolves to a claim, or else to how many sessions are busy with other calls. */
  async function takeAny(call: Call, service: Service): Promise<Claim | number> {
    const top = await ceiling(ledger, call, service)
    const sessions = (await ledger.sessions.all()).filter(
      ({ serviceId, state, price, delegationId }) =>
        state === 'open' &&
        serviceId === service.id &&
        price <= top &&
        delegationId === stamper?.delegationId,
    )
    for (const session of sessions) {
      const claim = isRetryOf(call, session) && (await take(session.id, call, 'resumed'))
      if (claim) return claim
    }
    await assertNotAvoided(ledger, service.id)
    for (const session of sessions) {
      const claim = isFree(session) && !taken.has(session.id) && (await take(session.id, call, 'reused'))
      if (claim) return claim
    }
    return sessions.filter((session) => hasRoom(session) && (isBusy(session) || !session.pending)).length
  }

  async function openFor(call: Call): Promise<Claim | undefined> {
    const service = await listing(call.serviceId, { fresh: true })
    const found = await takeAny(call, service)
    if (typeof found !== 'number') return found
    if (found >= context.maxSessions || service.pricePerCall === 0n) return undefined
    const session = await open(context, service, call).catch((error: unknown) => {
      // The call can still be served, a little later, by a session that is busy now.
      if (found === 0) throw error
      return undefined
    })
    return session && take(session.id, call, 'opened')
  }

  function wait(call: Call, ms: number): Promise<void> {
    return new Promise((resolve) => {
      const waiter = {
        serviceId: call.serviceId,
        wake(): void {
          clearTimeout(timer)
          waiting.delete(waiter)
          resolve()
        },
      }
      const timer = setTimeout(waiter.wake, ms)
      waiting.add(waiter)
    })
  }

  return {
    async claim(call) {
      let openAfter = Date.now() + timing.patience
      let isServed = false
      for (let poll = polls.first; ; poll = Math.min(polls.slowest, poll * 1.5)) {
        if (call.signal?.aborted) throw cancelledError()
        const service = await listing(call.serviceId)
        if (service.pricePerCall === 0n) return undefined
        const found = await takeAny(call, service)
        if (typeof found !== 'number') return found
        if (found === 0 && !isServed) {
          await assertServes(context, await listing(call.serviceId, { fresh: true }), call)
          isServed = true
        }
        if (found === 0 || (found < context.maxSessions && Date.now() > openAfter)) {
          const claim = await tryTurn(context, () => openFor(call))
          if (claim && claim !== 'busy') return claim
          if (!claim) openAfter = Date.now() + 10 * timing.patience
        }
        await wait(call, poll)
      }
    },
    async resume(sessionId, key) {
      const session = await ledger.sessions.amend(sessionId, ({ pending }) =>
        pending?.key === key ? { pending: { ...pending, until: Date.now() + timing.lease } } : undefined,
      )
      return session && toClaim(session, 'resumed')
    },
    release({ session }) {
      taken.delete(session.id)
      for (const waiter of waiting) if (waiter.serviceId === session.serviceId) return waiter.wake()
    },
  }
}

function toClaim(session: SessionRecord, origin: Claim['origin']): Claim | undefined {
  return (
    session.pending && { session, key: session.pending.key, amount: session.total + session.price, origin }
  )
}

function isKeyed(call: Call): boolean {
  return call.idempotencyKey !== undefined
}

function isFree(session: SessionRecord): boolean {
  return !session.pending && hasRoom(session)
}

/** With no key to go by, the same call made again after one that never got its answer is that one's retry. */
function isRetryOf(call: Call, session: SessionRecord): boolean {
  const { pending, state } = session
  if (state !== 'open' || pending?.fingerprint !== call.fingerprint) return false
  return isKeyed(call) ? pending.key === call.key : !pending.keyed && !isBusy(session)
}
