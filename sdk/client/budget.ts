import { observe } from './closer.ts'
import type { Context } from './context.ts'
import { recoverDeposits } from './deposits.ts'
import type { Limits } from './funder.ts'
import { isClosed, isUnconfirmed, type SessionRecord } from './ledger.ts'

export interface Budget {
  /** What calls have cost, whether or not their sessions have settled. */
  spent: bigint
  /** The unspent part of deposits, `held` included. */
  locked: bigint
  free: bigint
  /** What calls can spend now: `free`, and what is locked with nodes that answer. */
  left: bigint
  /** Deposits that a node has not settled when asked. Each comes back by its time, in Unix milliseconds. */
  held: { sessionId: bigint; serviceId: bigint; amount: bigint; returnsAt: number }[]
  limits?: Limits
}

export interface Meter {
  read(): Promise<Budget>
  /** `Budget.left` from the journal and a recent reading, so that few calls wait for the chain. */
  left(): Promise<bigint>
}

const readingLife = 30_000

function sum(amounts: bigint[]): bigint {
  return amounts.reduce((total, amount) => total + amount, 0n)
}

export function createMeter(context: Context): Meter {
  const { ledger, funder } = context
  let last: { at: number; left: bigint; totals: Map<bigint, bigint> } | undefined
  let reading: Promise<Budget> | undefined

  /** The chain's and the journal's figures agree only if no session opened or closed between the two reads. */
  async function look(): Promise<{
    sessions: SessionRecord[]
    free: bigint
    limits?: Limits
    isSteady: boolean
  }> {
    const observed = async (): Promise<SessionRecord[]> => {
      const records = await Promise.all(
        (await ledger.sessions.all()).map((record) => observe(context, record)),
      )
      return records.filter((record) => record !== undefined)
    }
    const shape = (sessions: SessionRecord[]): string =>
      sessions
        .map((record) => `${record.id} ${isClosed(record)}`)
        .sort()
        .join()
    await recoverDeposits(context)
    const before = await observed()
    const funds = await funder.funds()
    const isOpening = (await ledger.deposits.all()).some(isUnconfirmed)
    const sessions = await observed()
    return { ...funds, sessions, isSteady: !isOpening && shape(before) === shape(sessions) }
  }

  async function read(): Promise<Budget> {
    let view = await look()
    if (!view.isSteady) view = await look()
    const { sessions, free, limits, isSteady } = view
    const unspent = ({ deposit, total }: SessionRecord): bigint => deposit - total
    const open = sessions.filter((record) => !isClosed(record))
    const held = open
      .filter(({ state, asked }) => state === 'closing' && asked)
      .map((record) => ({
        sessionId: record.id,
        serviceId: record.serviceId,
        amount: unspent(record),
        returnsAt: record.expiresAt,
      }))
      .filter(({ amount }) => amount > 0n)
    const locked = sum(open.map(unspent))
    const left = free + locked - sum(held.map(({ amount }) => amount))
    const spent = limits
      ? limits.spent + sum(open.map(({ total }) => total))
      : ((await ledger.archive.get('spent'))?.amount ?? 0n) +
        sum(sessions.map((record) => record.spent ?? record.total))
    if (isSteady || !last) {
      last = {
        at: isSteady ? Date.now() : 0,
        left,
        totals: new Map(sessions.map(({ id, total }) => [id, total])),
      }
    }
    return { spent, locked, free, left, held, limits }
  }

  /** A new session may have been paid for by a top-up. */
  async function isCurrent(): Promise<boolean> {
    const { at = 0, totals } = last ?? {}
    if (at < Date.now() - readingLife) return false
    return (await ledger.sessions.all()).every(({ id, state }) => state !== 'open' || totals?.has(id))
  }

  return {
    read,
    async left() {
      // A reading that was already under way may have missed the newest session.
      for (let tries = 0; tries < 2 && !(await isCurrent()); tries++) {
        reading ??= read().finally(() => {
          reading = undefined
        })
        await reading
      }
      let left = last?.left ?? 0n
      for (const { id, total } of await ledger.sessions.all()) left -= total - (last?.totals.get(id) ?? 0n)
      return left < 0n ? 0n : left
    },
  }
}
