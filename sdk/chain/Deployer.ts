import {
  type Address,
  concat,
  createTestClient,
  encodeDeployData,
  encodeFunctionData,
  getCreate2Address,
  type Hex,
  http,
  type LocalAccount,
  parseEther,
  zeroAddress,
  zeroHash,
} from 'viem'
import { entryPoint08Abi } from 'viem/account-abstraction'
import { getChainId } from 'viem/actions'
import * as Deployment from '../protocol/Deployment.ts'
import * as Chain from './Chain.ts'
import * as DevKeys from './DevKeys.ts'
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

export interface Options {
  rpc: string
  /** Pays for the deployment and becomes the contracts' administrator. */
  deployer: LocalAccount
  treasury: Address
  /** The facilitator's address, whose signature the paymaster honours. */
  sponsor: Address
  /** The chain's USDC. The local chain gets its own when this is absent. */
  usdc?: Address
  minimumStake?: bigint
  /** The ETH that the paymaster should have with the EntryPoint. What is missing is paid in. */
  paymasterDeposit?: bigint
  /** The ETH that it should have staked there, without which standard bundlers refuse it. 0.1 when absent. */
  paymasterStake?: bigint
  /** From an earlier run, when this one resumes it. */
  startBlock?: number
}

/** The CREATE2 factory that is at this address on anvil and on most public chains. */
const create2 = '0x4e59b44847b379578588920cA78FbF26c0B4956C'
const entryPointSalt = '0x0a59dbff790c23c976a548690c27297883cc66b4c67024f9117b0238995e35e9'
/** The shortest delay that ERC-7562 lets a staked paymaster have. */
const unstakeDelaySeconds = 86_400

/** Each address follows from the code and these options, so running it again does only what is left to do. */
export async function deploy(options: Options): Promise<Deployment.Deployment> {
  const { rpc, deployer, treasury, sponsor, minimumStake = 10_000_000n, paymasterDeposit = 0n } = options
  const { paymasterStake = parseEther('0.1') } = options
  const admin = deployer.address
  const chainId = await getChainId(createTestClient({ mode: 'anvil', transport: http(rpc) }))
  const client = Chain.createClient({ chainId, rpc })
  for (const address of [admin, treasury, sponsor]) DevKeys.refuse({ chainId }, address)
  if (!options.usdc && !Deployment.isLocal({ chainId })) {
    throw new Error(`Give the address of USDC on chain ${chainId}. Nothing was deployed.`)
  }
  for (const [name, address] of Object.entries({ 'CREATE2 factory': create2, USDC: options.usdc } as const)) {
    if (address && !(await client.getCode({ address }))) {
      throw new Error(`Chain ${chainId} has no ${name} at ${address}. Nothing was deployed.`)
    }
  }
  const head = Number(await client.getBlockNumber())
  const send = (call: Chain.Call): Promise<unknown> => Chain.send({ client }, deployer, call)

  const found = new Set<Address>()
  async function place(bytecode: Hex, salt: Hex = zeroHash): Promise<Address> {
    const address = getCreate2Address({ from: create2, salt, bytecode })
    if (await client.getCode({ address })) found.add(address)
    else await send({ to: create2, data: concat([salt, bytecode]) })
    return address
  }

  const entryPoint = await place(entryPointCode, entryPointSalt)
  const usdc =
    options.usdc ??
    (await place(encodeDeployData({ abi: usdcAbi, bytecode: usdcCode, args: ['USD Coin', admin] })))
  const staking = await place(
    encodeDeployData({ abi: stakingAbi, bytecode: stakingCode, args: [admin, usdc, minimumStake] }),
  )
  const serviceRegistry = await place(
    encodeDeployData({ abi: registryAbi, bytecode: registryCode, args: [admin, staking] }),
  )
  const paymentManager = await place(
    encodeDeployData({ abi: managerAbi, bytecode: managerCode, args: [admin, serviceRegistry, treasury] }),
  )
  const connected = await client.readContract({
    address: staking,
    abi: stakingAbi,
    functionName: 'paymentManager',
  })
  if (connected === zeroAddress) {
    const data = encodeFunctionData({ abi: stakingAbi, functionName: 'connect', args: [paymentManager] })
    await send({ to: staking, data })
  } else if (connected !== paymentManager) {
    throw new Error(
      `${admin} has already deployed Farebox with another treasury. Use that one, or a new key.`,
    )
  }
  const reputation = await place(
    encodeDeployData({ abi: reputationAbi, bytecode: reputationCode, args: [paymentManager] }),
  )
  const paymaster = await place(
    encodeDeployData({ abi: paymasterAbi, bytecode: paymasterCode, args: [admin, entryPoint, sponsor] }),
  )
  const accountFactory = await place(
    encodeDeployData({
      abi: factoryAbi,
      bytecode: factoryCode,
      args: [entryPoint, paymaster, reputation, usdc],
    }),
  )
  const held = await client.readContract({
    address: entryPoint,
    abi: entryPoint08Abi,
    functionName: 'getDepositInfo',
    args: [paymaster],
  })
  if (held.stake < paymasterStake) {
    const args = [Math.max(unstakeDelaySeconds, held.unstakeDelaySec)] as const
    const data = encodeFunctionData({ abi: paymasterAbi, functionName: 'addStake', args })
    await send({ to: paymaster, data, value: paymasterStake - held.stake })
  }
  if (held.deposit < paymasterDeposit) {
    const data = encodeFunctionData({ abi: paymasterAbi, functionName: 'deposit' })
    await send({ to: paymaster, data, value: paymasterDeposit - held.deposit })
  }

  return Deployment.schema.parse({
    chainId,
    rpc,
    startBlock: options.startBlock ?? (found.has(staking) ? 0 : head),
    treasury,
    contracts: {
      usdc,
      paymentManager,
      serviceRegistry,
      staking,
      reputation,
      entryPoint,
      accountFactory,
      paymaster,
    },
  })
}

/** Deploys to anvil with the development keys, giving each of them gas. Safe to run at every start. */
export async function local(rpc: string): Promise<Deployment.Deployment> {
  const anvil = createTestClient({ mode: 'anvil', transport: http(rpc) })
  const where = { chainId: await getChainId(anvil) }
  for (const role of DevKeys.roles) {
    await anvil.setBalance({ address: DevKeys.account(where, role).address, value: parseEther('10000') })
  }
  return deploy({
    rpc,
    deployer: DevKeys.account(where, 'deployer'),
    treasury: DevKeys.account(where, 'treasury').address,
    sponsor: DevKeys.account(where, 'facilitator').address,
    paymasterDeposit: parseEther('1000'),
    startBlock: 0,
  })
}
