import type { Address } from 'viem'
import { codes, RpcError } from '../../sdk/protocol/RpcError.ts'
import { Allowance } from '../allowance.ts'
import type { Settings } from '../settings.ts'

/** A failed call costs nothing, so each payer gets only so many, however it pays. */
export class FreeFailures extends Allowance {
  constructor(settings: Settings) {
    super(settings.freeFailuresPerMinute, 60_000)
  }

  assertLeft(payer: Address): void {
    if (!this.has(payer)) {
      throw new RpcError(codes.busy, "too many of this payer's calls have failed; wait a minute")
    }
  }
}
