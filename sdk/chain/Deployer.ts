import { createTestClient, http, type LocalAccount, type PublicClient, parseEther, size } from 'viem'
import { getChainId } from 'viem/actions'
import * as Deployment from '../protocol/Deployment.ts'
import * as Blueprint from './Blueprint.ts'
import * as Chain from './Chain.ts'
import * as DevKeys from './DevKeys.ts'
import * as Fees from './Fees.ts'

export interface Due {
  step: Blueprint.Step
  call: Chain.Call
}

/** How long a step is tried again, in polls. It outlasts a block, which an earlier run's transaction may await. */
const patiencePolls = 40
/** A chain that makes no block for this long makes them only on request, and has no reorgs to wait out. */
const stillPolls = 30

/** The steps that are still to be taken. */
export async function survey(client: PublicClient, { steps }: Blueprint.Blueprint): Promise<Due[]> {
  const head = await client.getBlockNumber()
  const calls = await Promise.all(steps.map((step) => step.due(client, head)))
  return steps.flatMap((step, index) => (calls[index] ? [{ step, call: calls[index] }] : []))
}

/** The most wei that these steps cost at the present prices: fees, a rollup's data among them, and what is paid in. */
export async function cost(client: PublicClient, due: Due[]): Promise<{ fees: bigint; paidIn: bigint }> {
  const { maxFeePerGas } = await client.estimateFeesPerGas()
  const total = { fees: 0n, paidIn: 0n }
  for (const { step, call } of due) {
    total.fees +=
      Chain.withMargin(step.gas) * maxFeePerGas + (await Fees.dataFee(client, size(call.data ?? '0x')))
    total.paidIn += call.value ?? 0n
  }
  return total
}

/**
 * Takes a step unless the chain shows it done, and gives a block in which it is. The nonce is read at the same
 * block as the step's state, so of this transaction and one that a killed run left on its way, only one can land.
 */
export async function take(
  client: PublicClient,
  deployer: LocalAccount,
  step: Blueprint.Step,
): Promise<bigint> {
  const deadline = Date.now() + patiencePolls * client.pollingInterval
  for (; ; await Chain.nextPoll(client)) {
    try {
      const blockNumber = await client.getBlockNumber()
      const [call, nonce] = await Promise.all([
        step.due(client, blockNumber),
        client.getTransactionCount({ address: deployer.address, blockNumber }),
      ])
      return call ? (await Chain.send({ client }, deployer, { ...call, nonce })).blockNumber : blockNumber
    } catch (error) {
      if (Date.now() > deadline) throw error
    }
  }
}

/** Waits until the chain has reached a block. */
export async function awaitBlock(client: PublicClient, wanted: bigint): Promise<void> {
  let head = await client.getBlockNumber()
  for (let still = 0; head < wanted && still < stillPolls; ) {
    await Chain.nextPoll(client)
    const next = await client.getBlockNumber()
    still = next === head ? still + 1 : 0
    head = next
  }
}

/** The first block that holds the first of the contracts. It needs an RPC that keeps old state. */
export async function findStart(client: PublicClient, { contracts }: Blueprint.Blueprint): Promise<number> {
  let [low, high] = [0n, await client.getBlockNumber()]
  while (low < high) {
    const blockNumber = (low + high) / 2n
    if (await client.getCode({ address: contracts.staking, blockNumber })) high = blockNumber
    else low = blockNumber + 1n
  }
  return Number(low)
}

/** Deploys to anvil with the development keys, giving each of them gas. Safe to run at every start. */
export async function local(rpc: string): Promise<Deployment.Deployment> {
  const anvil = createTestClient({ mode: 'anvil', transport: http(rpc) })
  const where = { chainId: await getChainId(anvil), rpc }
  for (const role of DevKeys.roles) {
    await anvil.setBalance({ address: DevKeys.account(where, role).address, value: parseEther('10000') })
  }
  const [deployer, treasury] = [
    DevKeys.account(where, 'deployer'),
    DevKeys.account(where, 'treasury').address,
  ]
  const blueprint = Blueprint.from({
    admin: deployer.address,
    treasury,
    sponsor: DevKeys.account(where, 'facilitator').address,
    minimumStake: 10_000_000n,
    paymasterDeposit: parseEther('1000'),
    paymasterStake: parseEther('0.1'),
  })
  const client = Chain.createClient(where)
  for (const { call } of await survey(client, blueprint)) await Chain.send({ client }, deployer, call)
  return Deployment.schema.parse({
    version: Deployment.version,
    ...where,
    treasury,
    contracts: blueprint.contracts,
  })
}
