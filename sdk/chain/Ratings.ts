import { type Address, encodeFunctionData } from 'viem'
import type * as Chain from './Chain.ts'
import { abi } from './generated/Reputation.ts'

export interface Tally {
  /** 0 to 100, weighted by what each session paid. Undefined until a session that paid is rated. */
  score: number | undefined
  count: number
  /** Distinct clients who paid and rated. */
  payers: number
  /** What the rated sessions paid in all. */
  weight: bigint
}

function contract({ deployment }: Chain.Chain): { address: Address; abi: typeof abi } {
  return { address: deployment.contracts.reputation, abi }
}

function tally([points, weight, count, payers]: readonly [bigint, bigint, number, number]): Tally {
  return { score: weight === 0n ? undefined : Number((points * 100n) / weight) / 100, count, payers, weight }
}

export async function ofService(chain: Chain.Chain, id: bigint): Promise<Tally> {
  return tally(await chain.client.readContract({ ...contract(chain), functionName: 'ofService', args: [id] }))
}

export async function ofOperator(chain: Chain.Chain, owner: Address): Promise<Tally> {
  const read = { ...contract(chain), functionName: 'ofOperator', args: [owner] } as const
  return tally(await chain.client.readContract(read))
}

export function isRated(chain: Chain.Chain, sessionId: bigint): Promise<boolean> {
  return chain.client.readContract({ ...contract(chain), functionName: 'isRated', args: [sessionId] })
}

/** For the session's client to send. */
export function rateCall(chain: Chain.Chain, sessionId: bigint, score: number): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'rate', args: [sessionId, checkScore(score)] })
  return { to: contract(chain).address, data }
}

/** Asks the client for one signature, and returns a call that anyone can send. */
export async function gaslessRateCall(
  chain: Chain.Chain,
  client: Chain.Signer,
  sessionId: bigint,
  score: number,
): Promise<Chain.Call> {
  const to = contract(chain).address
  const signature = await client.signTypedData({
    domain: {
      name: 'FareboxReputation',
      version: '1',
      chainId: chain.deployment.chainId,
      verifyingContract: to,
    },
    types: {
      Rating: [
        { name: 'sessionId', type: 'uint256' },
        { name: 'score', type: 'uint8' },
      ],
    },
    primaryType: 'Rating',
    message: { sessionId, score: checkScore(score) },
  })
  const args = [sessionId, score, signature] as const
  return { to, data: encodeFunctionData({ abi, functionName: 'rateWithSignature', args }) }
}

export function checkScore(score: number): number {
  if (Number.isInteger(score) && score >= 0 && score <= 100) return score
  throw new RangeError(`A score is a whole number from 0 to 100, not ${score}.`)
}
