import * as Amount from '../protocol/Amount.ts'
import type { Service } from '../protocol/Service.ts'
import type { Call } from './call.ts'
import { CallError } from './call-error.ts'
import type { Ledger } from './ledger.ts'

export function least(first: bigint, ...others: (bigint | undefined)[]): bigint {
  return others.reduce<bigint>((low, other) => (other !== undefined && other < low ? other : low), first)
}

/** The most that a call may cost: never more than the listing, nor than the buyer agreed to. */
export async function ceiling(ledger: Ledger, call: Call, service: Service): Promise<bigint> {
  if (call.maxPrice !== undefined) return least(service.pricePerCall, call.maxPrice)
  return least(service.pricePerCall, call.quotedPrice, (await ledger.prices.get(service.id))?.amount)
}

export async function assertAgreed(ledger: Ledger, call: Call, service: Service): Promise<void> {
  const agreed = await ceiling(ledger, call, service)
  if (agreed === service.pricePerCall) return
  const price = Amount.format(service.pricePerCall)
  throw new CallError(
    'price-changed',
    `Service ${service.id} now costs ${price} a call, above the ${Amount.format(agreed)} agreed. ` +
      `Nothing was charged. To accept the new price, call with a maximum price of ${price}.`,
  )
}

export async function recordAgreed(ledger: Ledger, { id, pricePerCall }: Service): Promise<void> {
  await ledger.prices.update(id, (before) =>
    before && before.amount >= pricePerCall ? before : { amount: pricePerCall },
  )
}
