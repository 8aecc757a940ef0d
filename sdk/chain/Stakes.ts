import { type Address, encodeFunctionData } from 'viem'
import type * as Chain from './Chain.ts'
import { abi } from './generated/Staking.ts'
import * as Token from './Token.ts'

/** What one address has with one operator: its own stake if it is that operator, or else a delegation. */
export interface Stake {
  staked: bigint
  /** The part of `staked` that earns nothing before `earnsFrom`, in Unix seconds. */
  warming: bigint
  earnsFrom: number
  /** No longer staked, and free to withdraw from `releaseAt`. */
  unbonding: bigint
  releaseAt: number
  /** Rewards in USDC. */
  claimable: bigint
}

export async function get(
  { client, deployment }: Chain.Chain,
  operator: Address,
  staker: Address,
): Promise<Stake> {
  const { staking: address, usdc } = deployment.contracts
  const read = { address, abi, args: [operator, staker] } as const
  const [staked, [warming, earnsFrom], [unbonding, releaseAt], claimable] = await Promise.all([
    client.readContract({ ...read, functionName: 'stakeOf' }),
    client.readContract({ ...read, functionName: 'warmingOf' }),
    client.readContract({ ...read, functionName: 'unbonding' }),
    client.readContract({ ...read, functionName: 'claimable', args: [operator, staker, usdc] }),
  ])
  return { staked, warming, earnsFrom: Number(earnsFrom), unbonding, releaseAt: Number(releaseAt), claimable }
}

/** Stakes the wallet's USDC, approving it first if need be. */
export async function add(
  chain: Chain.Chain,
  wallet: Chain.Wallet,
  operator: Address,
  amount: bigint,
): Promise<void> {
  const data = encodeFunctionData({ abi, functionName: 'stake', args: [operator, amount] })
  await Token.spend(chain, wallet, { to: chain.deployment.contracts.staking, data }, amount)
}

export function unbondCall({ deployment }: Chain.Chain, operator: Address, amount: bigint): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'unbond', args: [operator, amount] })
  return { to: deployment.contracts.staking, data }
}

export function withdrawCall({ deployment }: Chain.Chain, operator: Address): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'withdraw', args: [operator] })
  return { to: deployment.contracts.staking, data }
}

export function claimCall({ deployment }: Chain.Chain, operator: Address): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'claim', args: [operator, deployment.contracts.usdc] })
  return { to: deployment.contracts.staking, data }
}
