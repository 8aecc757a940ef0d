import { count } from './bookkeeping.ts'
import { finish, reclaim, settle } from './closer.ts'
import type { Context } from './context.ts'
import { recoverDeposits } from './deposits.ts'
import { hasRoom, isBusy, type SessionRecord } from './ledger.ts'
import { day } from './timing.ts'
import { awaitTurn } from './turn.ts'

const finishedKept = 100

/** Settles, reclaims and rates the chosen sessions, as far as their nodes allow. One's fault stops no other. */
export async function wrapUp(
  context: Context,
  chosen: (record: SessionRecord) => boolean,
): Promise<SessionRecord[]> {
  const { ledger } = context
  await recoverDeposits(context)
  const records = (await ledger.sessions.all()).filter(
    (record) => !record.finished && !isBusy(record) && chosen(record),
  )
  const outcomes = await Promise.allSettled(
    records.map(async ({ id, pending }) => {
      const stored = pending && (await ledger.calls.get(pending.key))
      if (stored?.result) await count(context, stored, 0)
      const record = await settle(context, id)
      if (!record) return undefined
      await awaitTurn(context, async () => {
        await reclaim(context, record)
        await finish(context, id)
      })
      return ledger.sessions.get(id)
    }),
  )
  return outcomes.flatMap((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason
    return outcome.value ?? []
  })
}

/** The chores that nobody asks for, among them whatever a process that died left undone. */
export async function tidy(context: Context): Promise<void> {
  await forgetOld(context)
  // Vouchers stay good after a key has ended, so it is up to the client to stop signing them.
  const hasOpen = (await context.ledger.sessions.all()).some(({ state }) => state === 'open')
  const boundBy = hasOpen && (await context.funder.funds()).limits?.boundBy
  const hasEnded = boundBy === 'revocation' || boundBy === 'expiry'
  await wrapUp(context, (record) => {
    const { state, pending, usedAt } = record
    if (hasEnded || state !== 'open' || (!pending && !hasRoom(record))) return true
    // A worker that died may take a while to come back for its result.
    return usedAt < Date.now() - context.timing.idle * (pending?.keyed ? 3 : 1)
  })
}

/** Keeps a day of results and the last hundred finished sessions. */
export async function forgetOld({ ledger }: Context): Promise<void> {
  const cutoff = Date.now() - day
  for (const { key } of (await ledger.calls.all()).filter(({ at }) => at < cutoff)) {
    // Since the list was read, another process may have forgotten the key and used it again.
    if (((await ledger.calls.get(key))?.at ?? cutoff) >= cutoff) continue
    await ledger.results.update(key, () => undefined)
    await ledger.calls.update(key, (call) => (call && call.at < cutoff ? undefined : call))
  }
  const old = (await ledger.sessions.all())
    .filter(({ finished, pending, usedAt }) => finished && (!pending?.keyed || usedAt < cutoff))
    .sort((a, b) => b.usedAt - a.usedAt)
    .slice(finishedKept)
  for (const { id } of old) {
    let spent = 0n
    await ledger.sessions.update(id, (record) => {
      spent = record?.spent ?? 0n
      return undefined
    })
    await ledger.archive.update('spent', (before) => ({ amount: (before?.amount ?? 0n) + spent }))
  }
}
