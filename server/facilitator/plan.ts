import type { Address, Hex, RpcUserOperation } from 'viem'

/** A log that shows a job took effect, whoever's transaction carried it. */
export type Proof = { address: Address; topics: Hex[] }

/** What a job sends. It is stored as JSON. */
export type Plan = {
  format: typeof planFormat
  /** Our own transaction, or a user operation for the bundler. */
  via: { to: Address; data: Hex; gas: number } | { bundled: RpcUserOperation<'0.8'> }
  proof?: Proof
  /** The chain's height when the job was admitted. */
  fromBlock: number
  /** Unix seconds. What hasn't been sent by then never is, and a sponsorship is void. */
  validUntil: number
}

export const planFormat = 1

export function readPlan(stored: unknown): Plan {
  const plan = stored as Plan
  if (plan.format === planFormat) return plan
  throw new Error(`A facilitator job is in format ${plan.format}, which needs a newer Farebox.`)
}
