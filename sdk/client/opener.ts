import * as Amount from '../protocol/Amount.ts'
import type { Service } from '../protocol/Service.ts'
import type { Call } from './call.ts'
import { CallError, cancelledError } from './call-error.ts'
import { reclaim, settle } from './closer.ts'
import type { Context } from './context.ts'
import { deposit, depositFor, placeOrder, recoverDeposits } from './deposits.ts'
import type { Funds } from './funder.ts'
import { type DepositRecord, hasRoom, isBusy, isClosed, isUnconfirmed, type SessionRecord } from './ledger.ts'
import { plainText } from './plain-text.ts'
import { assertAgreed, recordAgreed } from './price.ts'
import { listTools } from './rpc.ts'

/** Money is not locked with a node that is down or lacks the tool. */
export async function assertServes({ fetch, timing }: Context, service: Service, call: Call): Promise<void> {
  const tools = await listTools(fetch, service.endpoint, timing.settle)
  if (tools.some(({ name }) => name === call.tool)) return
  throw new CallError(
    'unknown-tool',
    `Service ${service.id} has no tool named "${plainText(call.tool, 100)}". Nothing was charged. ` +
      `Its tools: ${plainText(tools.map(({ name }) => name).join(', '), 500) || 'none'}.`,
  )
}

/**
 * Opens a session for a call, settling idle ones if the money is needed. Resolves to `undefined` when the
 * call should wait for a session that is already there. The caller holds the turn.
 */
export async function open(
  context: Context,
  service: Service,
  call: Call,
): Promise<SessionRecord | undefined> {
  const { ledger } = context
  if (await recoverDeposits(context)) return undefined
  await assertAgreed(ledger, call, service)
  const unconfirmed = (await ledger.deposits.all())
    .filter(isUnconfirmed)
    .find(({ order }) => order.serviceId === service.id && order.maxPrice === service.pricePerCall)
  const record = unconfirmed ?? (await newOrder(context, service, call))
  if (!record) return undefined
  await recordAgreed(ledger, service)
  call.onStep?.({ type: 'opening', deposit: record.order.deposit })
  const session = await deposit(context, record)
  call.onStep?.({ type: 'opened', session })
  return session
}

async function newOrder(context: Context, service: Service, call: Call): Promise<DepositRecord | undefined> {
  const price = service.pricePerCall
  let funds: Funds | undefined = await context.funder.funds()
  const refusal = refusalOf(context, funds, service)
  if (refusal) throw new CallError('not-allowed', `${refusal}. Nothing was charged.`)
  if (funds.free < price) funds = await freeUp(context, service)
  if (!funds) return undefined
  if (call.signal?.aborted) throw cancelledError()
  const earlier = (await context.ledger.sessions.all()).filter(({ serviceId }) => serviceId === service.id)
  return placeOrder(context, service, depositFor(context, price, funds.free, earlier, call.maxDeposit))
}

/** Takes back what idle sessions hold. Resolves to `undefined` while busy ones may yet give enough. */
async function freeUp(context: Context, service: Service): Promise<Funds | undefined> {
  const { ledger, funder } = context
  const unclosed = async (): Promise<SessionRecord[]> =>
    (await ledger.sessions.all()).filter((session) => !isClosed(session))
  const before = await unclosed()
  const canServe = (session: SessionRecord): boolean =>
    session.serviceId === service.id &&
    session.price <= service.pricePerCall &&
    session.delegationId === context.stamper?.delegationId &&
    hasRoom(session)
  if (before.some((session) => canServe(session) && (isBusy(session) || !session.pending))) return undefined

  const idle = before.filter((session) => !isBusy(session))
  const settled = await Promise.all(idle.map(({ id }) => settle(context, id)))
  for (const session of settled) if (session) await reclaim(context, session)
  const funds = await funder.funds()
  if (funds.free >= service.pricePerCall) return funds
  // A call in flight may fail and cost nothing, so even a session with no room can still give money back.
  const left = await unclosed()
  const tried = new Set(idle.map(({ id }) => id))
  const mayGive = (session: SessionRecord): boolean =>
    session.deposit > session.total && (session.state === 'open' || !tried.has(session.id))
  if (left.some(mayGive)) return undefined
  const held = left.filter(({ state, deposit, total }) => state === 'closing' && deposit > total)
  throw exhaustedError(funds, service.pricePerCall, held)
}

/** The contracts would refuse these too, but with less to say. */
function refusalOf({ chain, stamper }: Context, { limits }: Funds, service: Service): string | undefined {
  if (!service.active) return `Service ${service.id} is no longer on sale`
  if (!service.acceptedAssets.includes(chain.deployment.contracts.usdc))
    return `Service ${service.id} doesn't take USDC`
  if (!limits) return undefined
  const { boundBy, topPrice, services, delegationId } = limits
  if (boundBy === 'revocation') return "This budget's owner has revoked it"
  if (boundBy === 'expiry') return `This budget expired at ${new Date(limits.expiresAt).toISOString()}`
  if (service.pricePerCall > topPrice) {
    return `The call costs ${Amount.format(service.pricePerCall)}, above this budget's top price of ${Amount.format(topPrice)}`
  }
  if (services.length > 0 && !services.includes(service.id))
    return `This budget doesn't cover service ${service.id}`
  if (delegationId && delegationId !== stamper?.delegationId) {
    return `This budget pays only under delegation ${delegationId.slice(2)}, which is not loaded: run "farebox connect --delegation FILE" and start again`
  }
  return undefined
}

function exhaustedError({ free, limits }: Funds, price: bigint, held: SessionRecord[]): CallError {
  const source =
    limits?.boundBy === 'total'
      ? `of the ${Amount.format(limits.total)} budget`
      : limits?.boundBy === 'daily cap'
        ? `of today's ${Amount.format(limits.dailyCap)} cap, which starts afresh at midnight UTC`
        : 'in the paying account'
  const returns = held.map(
    (session) =>
      ` Service ${session.serviceId} has not settled ${Amount.format(session.deposit - session.total)}, ` +
      `which comes back by ${new Date(session.expiresAt).toISOString()}.`,
  )
  return new CallError(
    'budget-exhausted',
    `The call costs ${Amount.format(price)} and ${Amount.format(free)} is left ${source}. ` +
      `Nothing was charged.${returns.join('')}`,
  )
}
