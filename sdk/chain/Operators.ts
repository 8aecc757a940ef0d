import { type Address, encodeFunctionData, type Hex, zeroAddress } from 'viem'
import type * as Chain from './Chain.ts'
import { abi } from './generated/Staking.ts'

export interface Operator {
  /** The cold key that names the operator, holds its stake and is paid. */
  owner: Address
  /** The key that settles. */
  hotKey: Address
  profileURI: string
  stake: bigint
  delegated: bigint
  /** Whether its stake is enough to list services and take new sessions. */
  active: boolean
}

function contract({ deployment }: Chain.Chain): { address: Address; abi: typeof abi } {
  return { address: deployment.contracts.staking, abi }
}

export async function get(chain: Chain.Chain, owner: Address): Promise<Operator | undefined> {
  const [[operator, delegated], active] = await Promise.all([
    chain.client.readContract({ ...contract(chain), functionName: 'getOperator', args: [owner] }),
    chain.client.readContract({ ...contract(chain), functionName: 'isActive', args: [owner] }),
  ])
  return operator.hotKey === zeroAddress ? undefined : { owner, ...operator, delegated, active }
}

/** The owner that a hot key settles for. */
export async function ofHotKey(chain: Chain.Chain, hotKey: Address): Promise<Address | undefined> {
  const read = { ...contract(chain), functionName: 'operatorOf', args: [hotKey] } as const
  const owner = await chain.client.readContract(read)
  return owner === zeroAddress ? undefined : owner
}

export function minimumStake(chain: Chain.Chain): Promise<bigint> {
  return chain.client.readContract({ ...contract(chain), functionName: 'minimumStake' })
}

/** The hot key's agreement to settle for an owner, good for one use. */
export async function consent(chain: Chain.Chain, hotKey: Chain.Signer, operator: Address): Promise<Hex> {
  const { address: verifyingContract } = contract(chain)
  const read = { ...contract(chain), functionName: 'nonces', args: [hotKey.address] } as const
  return hotKey.signTypedData({
    domain: { name: 'FareboxStaking', version: '1', chainId: chain.deployment.chainId, verifyingContract },
    types: {
      HotKeyConsent: [
        { name: 'operator', type: 'address' },
        { name: 'nonce', type: 'uint256' },
      ],
    },
    primaryType: 'HotKeyConsent',
    message: { operator, nonce: await chain.client.readContract(read) },
  })
}

/** The staking contract must first be allowed the stake. */
export function registerCall(
  chain: Chain.Chain,
  {
    hotKey,
    consent,
    profileURI,
    stake,
  }: Pick<Operator, 'hotKey' | 'profileURI' | 'stake'> & { consent: Hex },
): Chain.Call {
  const args = [hotKey, consent, profileURI, stake] as const
  return { to: contract(chain).address, data: encodeFunctionData({ abi, functionName: 'register', args }) }
}

export function setHotKeyCall(chain: Chain.Chain, hotKey: Address, consent: Hex): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'setHotKey', args: [hotKey, consent] })
  return { to: contract(chain).address, data }
}

export function setProfileCall(chain: Chain.Chain, profileURI: string): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'setProfile', args: [profileURI] })
  return { to: contract(chain).address, data }
}
