import { setTimeout } from 'node:timers/promises'
import type * as X402 from '../../sdk/protocol/X402.ts'
import type { Listing } from '../served-service.ts'
import { Collector, type CollectorParts } from './collector.ts'
import { type ExactCallParts, ExactCalls } from './exact-calls.ts'
import { Exposure } from './exposure.ts'
import { offersOf } from './offers.ts'
import { emptyTill, type TillParts } from './till.ts'

export type X402Parts = Omit<ExactCallParts & CollectorParts & TillParts, 'collector' | 'exposure'>

export interface X402Payments {
  calls: ExactCalls
  offers(listing: Listing): Promise<X402.Requirement[]>
  /** Goes on with payments that no request waits for. */
  review(): Promise<unknown>
  emptyTill(): Promise<void>
  /** Waits for the payments that are on their way, and gives how many still are. */
  collectAll(timeoutMs: number): Promise<number>
}

/** Wires together the taking of x402 payments. */
export function x402Payments(parts: X402Parts): X402Payments {
  const exposure = new Exposure(parts.settings)
  const collector = new Collector({ ...parts, exposure })
  return {
    calls: new ExactCalls({ ...parts, exposure, collector }),
    offers: (listing) => offersOf(parts, listing),
    review: () => collector.review(),
    emptyTill: () => emptyTill(parts),
    async collectAll(timeoutMs) {
      const deadline = Date.now() + timeoutMs
      for (;;) {
        const left = await collector.review()
        if (left === 0 || Date.now() >= deadline) return left
        await setTimeout(parts.pollMs)
      }
    },
  }
}
