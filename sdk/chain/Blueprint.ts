import {
  type Address,
  concat,
  encodeDeployData,
  encodeFunctionData,
  formatEther,
  getCreate2Address,
  type Hex,
  type PublicClient,
  size,
  zeroAddress,
  zeroHash,
} from 'viem'
import { entryPoint08Abi, entryPoint08Address } from 'viem/account-abstraction'
import type { Deployment } from '../protocol/Deployment.ts'
import type { Call } from './Chain.ts'
import { abi as factoryAbi } from './generated/AgentAccountFactory.ts'
import { bytecode as factoryCode } from './generated/bytecode/AgentAccountFactory.ts'
import { bytecode as entryPointCode } from './generated/bytecode/EntryPoint.ts'
import { bytecode as usdcCode } from './generated/bytecode/LocalUSDC.ts'
import { bytecode as paymasterCode } from './generated/bytecode/Paymaster.ts'
import { bytecode as managerCode } from './generated/bytecode/PaymentManager.ts'
import { bytecode as reputationCode } from './generated/bytecode/Reputation.ts'
import { bytecode as registryCode } from './generated/bytecode/ServiceRegistry.ts'
import { bytecode as stakingCode } from './generated/bytecode/Staking.ts'
import { abi as usdcAbi } from './generated/LocalUSDC.ts'
import { abi as paymasterAbi } from './generated/Paymaster.ts'
import { abi as managerAbi } from './generated/PaymentManager.ts'
import { abi as reputationAbi } from './generated/Reputation.ts'
import { abi as registryAbi } from './generated/ServiceRegistry.ts'
import { abi as stakingAbi } from './generated/Staking.ts'

export interface Terms {
  /** Sends the transactions, and becomes the contracts' administrator. */
  admin: Address
  treasury: Address
  /** The facilitator's address, whose signature the paymaster honours. */
  sponsor: Address
  /** Without it, a play token is deployed. */
  usdc?: Address
  /** Without it, the canonical one is used, and deployed if the chain lacks it. */
  entryPoint?: Address
  minimumStake: bigint
  /** The wei that the paymaster should have with the EntryPoint. What is missing is paid in. */
  paymasterDeposit: bigint
  /** The wei that it should have staked there, without which standard bundlers refuse it. */
  paymasterStake: bigint
}

/** One transaction of a deployment. */
export interface Step {
  title: string
  /** A ceiling. Most steps can't be estimated until those before them have landed. */
  gas: bigint
  /** What is left to send as of a block; nothing once the step is done. */
  due(client: PublicClient, blockNumber: bigint): Promise<Call | undefined>
}

export interface Blueprint {
  contracts: Deployment['contracts']
  /** In order. */
  steps: Step[]
}

/** The CREATE2 deployer that is at this address on anvil and on most public chains. */
export const create2 = '0x4e59b44847b379578588920cA78FbF26c0B4956C'
const entryPointSalt = '0x0a59dbff790c23c976a548690c27297883cc66b4c67024f9117b0238995e35e9'
/** The shortest delay that ERC-7562 lets a staked paymaster have. */
const unstakeDelaySeconds = 86_400
/** A byte of code costs 200 gas to store, and 16 to send. */
const gasPerCodeByte = 217n
const callGas = 150_000n

export function paymasterCreation({ admin, sponsor }: Terms, entryPoint: Address): Hex {
  return encodeDeployData({ abi: paymasterAbi, bytecode: paymasterCode, args: [admin, entryPoint, sponsor] })
}

/** Every address follows from the code and the terms, so the chain alone tells how far a deployment has come. */
export function from(terms: Terms): Blueprint {
  const { admin, treasury, minimumStake } = terms
  const steps: Step[] = []

  function place(name: string, bytecode: Hex, salt: Hex = zeroHash): Address {
    const address = getCreate2Address({ from: create2, salt, bytecode })
    steps.push({
      title: `Deploy ${name} at ${address}`,
      gas: gasPerCodeByte * BigInt(size(bytecode)) + callGas,
      due: async (client, blockNumber) =>
        (await client.getCode({ address, blockNumber }))
          ? undefined
          : { to: create2, data: concat([salt, bytecode]) },
    })
    return address
  }

  const entryPoint = terms.entryPoint ?? entryPoint08Address
  if (entryPoint === entryPoint08Address) place('EntryPoint', entryPointCode, entryPointSalt)
  const usdc =
    terms.usdc ??
    place('LocalUSDC', encodeDeployData({ abi: usdcAbi, bytecode: usdcCode, args: ['USD Coin', admin] }))
  const staking = place(
    'Staking',
    encodeDeployData({ abi: stakingAbi, bytecode: stakingCode, args: [admin, usdc, minimumStake] }),
  )
  const serviceRegistry = place(
    'ServiceRegistry',
    encodeDeployData({ abi: registryAbi, bytecode: registryCode, args: [admin, staking] }),
  )
  const paymentManager = place(
    'PaymentManager',
    encodeDeployData({ abi: managerAbi, bytecode: managerCode, args: [admin, serviceRegistry, treasury] }),
  )
  steps.push(connection(admin, staking, paymentManager))
  const reputation = place(
    'Reputation',
    encodeDeployData({ abi: reputationAbi, bytecode: reputationCode, args: [paymentManager] }),
  )
  const paymaster = place('Paymaster', paymasterCreation(terms, entryPoint))
  const args = [entryPoint, paymaster, reputation, usdc] as const
  const accountFactory = place(
    'AgentAccountFactory',
    encodeDeployData({ abi: factoryAbi, bytecode: factoryCode, args }),
  )
  const contracts = {
    usdc,
    paymentManager,
    serviceRegistry,
    staking,
    reputation,
    entryPoint,
    accountFactory,
    paymaster,
  }
  steps.push(
    funding(contracts, 'stake', terms.paymasterStake),
    funding(contracts, 'deposit', terms.paymasterDeposit),
  )
  return { contracts, steps }
}

function connection(admin: Address, address: Address, paymentManager: Address): Step {
  return {
    title: 'Connect Staking to PaymentManager',
    gas: callGas,
    async due(client, blockNumber) {
      const connected = (await client.getCode({ address, blockNumber }))
        ? await client.readContract({ address, abi: stakingAbi, functionName: 'paymentManager', blockNumber })
        : zeroAddress
      if (connected === paymentManager) return undefined
      if (connected !== zeroAddress) {
        throw new Error(
          `${admin} has already deployed Farebox with another treasury. Use that one, or a new key.`,
        )
      }
      const data = encodeFunctionData({ abi: stakingAbi, functionName: 'connect', args: [paymentManager] })
      return { to: address, data }
    },
  }
}

function funding(
  { entryPoint, paymaster }: Blueprint['contracts'],
  kind: 'stake' | 'deposit',
  wei: bigint,
): Step {
  return {
    title: `Bring the paymaster's ${kind} up to ${formatEther(wei)} ETH`,
    gas: callGas,
    async due(client, blockNumber) {
      const at = { address: entryPoint, blockNumber }
      const held = (await client.getCode(at))
        ? await client.readContract({
            ...at,
            abi: entryPoint08Abi,
            functionName: 'getDepositInfo',
            args: [paymaster],
          })
        : { stake: 0n, deposit: 0n, unstakeDelaySec: 0 }
      if (held[kind] >= wei) return undefined
      const delay = Math.max(unstakeDelaySeconds, held.unstakeDelaySec)
      const data =
        kind === 'stake'
          ? encodeFunctionData({ abi: paymasterAbi, functionName: 'addStake', args: [delay] })
          : encodeFunctionData({ abi: paymasterAbi, functionName: 'deposit' })
      return { to: paymaster, data, value: wei - held[kind] }
    },
  }
}
