import * as Sessions from '../chain/Sessions.ts'
import * as Amount from '../protocol/Amount.ts'
import type { Service } from '../protocol/Service.ts'
import type { Session } from '../protocol/Session.ts'
import { CallError } from './call-error.ts'
import type { Context } from './context.ts'
import { DeclinedError } from './funder.ts'
import { type DepositRecord, isClosed, type SessionRecord } from './ledger.ts'
import { gist } from './plain-text.ts'
import { least } from './price.ts'
import { pause } from './timing.ts'

const dollar = 1_000_000n

/**
 * Ten calls or a dollar, or twice what the service's last session served. So that a node which dies can't
 * hold up a whole budget, it is at most a quarter of the free money, and its deposits together at most half.
 */
export function depositFor(
  context: Context,
  price: bigint,
  free: bigint,
  earlier: SessionRecord[],
  most?: bigint,
): bigint {
  const [last] = earlier.toSorted((a, b) => b.usedAt - a.usedAt)
  const wanted = [10n * price, dollar, 2n * (last?.total ?? 0n)].reduce((a, b) => (a > b ? a : b))
  const locked = earlier.reduce(
    (sum, record) => (isClosed(record) ? sum : sum + record.deposit - record.total),
    0n,
  )
  const amount =
    context.deposit === undefined
      ? least(wanted, (free - locked) / 4n, most)
      : least(context.deposit, free, most)
  return amount < price ? price : amount - (amount % price)
}

/** Journals an order before it is sent, so that no crash can hide its deposit. */
export async function placeOrder(
  context: Context,
  service: Service,
  deposit: bigint,
): Promise<DepositRecord> {
  const { chain, signer, ledger, stamper } = context
  const order = await Sessions.order(chain, {
    serviceId: service.id,
    deposit,
    maxPrice: service.pricePerCall,
    signer: signer.address,
    delegationId: stamper?.delegationId,
  })
  const record: DepositRecord = { order, state: 'new' }
  await ledger.deposits.update(order.salt, () => ({ order, state: 'sent' }))
  await ledger.flush()
  return record
}

/** Sends an order, for the first time or again, and waits for its session. The caller holds the turn. */
export async function deposit(context: Context, { order, state }: DepositRecord): Promise<SessionRecord> {
  const { funder, ledger, timing } = context
  const failed = (why: string, cause?: unknown): CallError =>
    new CallError(
      'deposit-failed',
      `No session was opened with service ${order.serviceId}: ${why}. No money moved.`,
      { cause },
    )
  let cause: unknown
  try {
    await funder.open(order)
  } catch (error) {
    // An order that is sent again may be declined just because the first copy is landing.
    if (error instanceof DeclinedError && state === 'new') {
      await ledger.deposits.amend(order.salt, () => ({ state: 'declined' }))
      throw failed(gist(error), error)
    }
    cause = error
  }
  const deadline = Date.now() + (cause ? timing.deposit / 20 : timing.deposit)
  for (let wait = 20; ; wait = Math.min(1000, wait * 2)) {
    const found = await look(context, order).catch(() => 'pending' as const)
    if (found === 'lapsed') throw failed('the deposit was not confirmed in time', cause)
    if (found !== 'pending') return found
    if (Date.now() > deadline) break
    await pause(wait)
  }
  throw new CallError(
    'deposit-pending',
    `A deposit of ${Amount.format(order.deposit)} for service ${order.serviceId} is not confirmed` +
      `${cause ? ` (${gist(cause)})` : ''}. Nothing was charged. Try again: no second deposit will be made.`,
    { cause },
  )
}

/** Takes in the sessions of orders whose process died or gave up waiting, and resolves to whether it found one. */
export async function recoverDeposits(context: Context): Promise<boolean> {
  const orders = await context.ledger.deposits.all()
  const found = await Promise.all(orders.map(({ order }) => look(context, order)))
  return found.some((outcome) => typeof outcome !== 'string')
}

async function look(context: Context, order: Sessions.Order): Promise<SessionRecord | 'pending' | 'lapsed'> {
  const found = await Sessions.find(context.chain, context.funder.client, order)
  if (found === 'pending') return found
  const outcome = found === 'lapsed' ? found : await adopt(context, found)
  await context.ledger.deposits.update(order.salt, () => undefined)
  return outcome
}

async function adopt({ ledger, id: usedBy }: Context, session: Session): Promise<SessionRecord> {
  const { id, serviceId, price, deposit, delegationId } = session
  const record: SessionRecord = {
    id,
    serviceId,
    price,
    deposit,
    delegationId,
    expiresAt: session.expiresAt * 1000,
    state: 'open',
    total: 0n,
    failures: 0,
    latency: 0,
    usedAt: Date.now(),
    usedBy,
    finished: false,
  }
  // A chain that went back gives an id out twice.
  const stored = await ledger.sessions.update(id, (known) =>
    known?.expiresAt === record.expiresAt ? known : record,
  )
  return stored ?? record
}
