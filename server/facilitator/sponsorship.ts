import {
  concat,
  encodeEventTopics,
  encodeFunctionData,
  type Hex,
  isAddressEqual,
  type LocalAccount,
  type Log,
  numberToHex,
  parseEventLogs,
  slice,
} from 'viem'
import {
  entryPoint08Abi,
  getUserOperationHash,
  toPackedUserOperation,
  type UserOperation,
} from 'viem/account-abstraction'
import type { Chain } from '../../sdk/chain/Chain.ts'
import * as Reverts from '../../sdk/chain/Reverts.ts'
import type { Proof } from './plan.ts'

export type Op = UserOperation<'0.8'>

/** Adds the paymaster's signature, which covers every field but the account's own signature. */
export async function sponsor(
  { deployment }: Chain,
  key: LocalAccount,
  op: Op,
  validUntil: number,
): Promise<Op> {
  const { paymaster } = deployment.contracts
  const packed = toPackedUserOperation({ ...op, paymaster })
  const signature = await key.signTypedData({
    domain: {
      name: 'FareboxPaymaster',
      version: '1',
      chainId: deployment.chainId,
      verifyingContract: paymaster,
    },
    types: {
      Sponsorship: [
        { name: 'sender', type: 'address' },
        { name: 'nonce', type: 'uint256' },
        { name: 'initCode', type: 'bytes' },
        { name: 'callData', type: 'bytes' },
        { name: 'accountGasLimits', type: 'bytes32' },
        { name: 'preVerificationGas', type: 'uint256' },
        { name: 'gasFees', type: 'bytes32' },
        { name: 'paymasterGasLimits', type: 'bytes32' },
        { name: 'validUntil', type: 'uint48' },
      ],
    },
    primaryType: 'Sponsorship',
    message: { ...packed, paymasterGasLimits: slice(packed.paymasterAndData, 20, 52), validUntil },
  })
  return { ...op, paymaster, paymasterData: concat([numberToHex(validUntil, { size: 6 }), signature]) }
}

/** A bundle of one, whose gas the paymaster pays back to the key that sends it. */
export function handleOpsData(op: Op, key: LocalAccount): Hex {
  const args = [[toPackedUserOperation(op)], key.address] as const
  return encodeFunctionData({ abi: entryPoint08Abi, functionName: 'handleOps', args })
}

export function proofOf({ deployment }: Chain, userOperation: Op): Proof {
  const { chainId, contracts } = deployment
  const entryPointAddress = contracts.entryPoint
  const userOpHash = getUserOperationHash({
    chainId,
    entryPointAddress,
    entryPointVersion: '0.8',
    userOperation,
  })
  const topics = encodeEventTopics({
    abi: entryPoint08Abi,
    eventName: 'UserOperationEvent',
    args: { userOpHash },
  })
  return { address: entryPointAddress, topics: topics.slice(0, 2) as Hex[] }
}

/** A bundle succeeds even when an operation in it reverts. This gives the reason, if the proof's did. */
export function operationFailure(proof: Proof, logs: Log[]): string | undefined {
  const own = logs.filter(
    ({ address, topics }) => isAddressEqual(address, proof.address) && topics[1] === proof.topics[1],
  )
  const abi = entryPoint08Abi
  const [ending] = parseEventLogs({ abi, eventName: 'UserOperationEvent', logs: own })
  if (!ending || ending.args.success) return undefined
  const [revert] = parseEventLogs({ abi, eventName: 'UserOperationRevertReason', logs: own })
  return Reverts.decode(revert?.args.revertReason ?? '0x')
}
