/** The most gas that the facilitator pays for. */
export interface GasCaps {
  perCall: bigint
  perOwnerDay: bigint
  perDay: bigint
}

export const standardCaps: GasCaps = {
  perCall: 4_000_000n,
  perOwnerDay: 300_000_000n,
  perDay: 5_000_000_000n,
}
