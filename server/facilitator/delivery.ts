import { type Hex, numberToHex, type TransactionReceipt } from 'viem'
import type { Outcome } from '../../sdk/chain/Facilitator.ts'
import * as Logs from '../../sdk/chain/Logs.ts'
import * as Reverts from '../../sdk/chain/Reverts.ts'
import type { Sender } from '../../sdk/chain/Sender.ts'
import type { Job } from './jobs.ts'
import { type Plan, readPlan } from './plan.ts'
import type { Relayer } from './simulation.ts'
import { operationFailure } from './sponsorship.ts'

type Progress = Omit<Outcome, 'id'>

/** More blocks than a signature lasts on any chain. */
const proofBlocks = 5000

const lapsed: Progress = { status: 'failed', reason: "It didn't reach the chain in time. Nothing moved." }

/**
 * Takes a pending job one step: sends it if it isn't on its way, and reports how it stands. Any process may do so
 * at any time. A job fails only when the chain shows no proof of it, since anyone can copy it and land it first.
 */
export async function advance(relayer: Relayer, sender: Sender, job: Job): Promise<Progress> {
  const { client } = relayer.chain
  const plan = readPlan(job.plan)
  if ('bundled' in plan.via) {
    const head = await client.getBlock()
    const unproven = head.timestamp > plan.validUntil ? lapsed : ({ status: 'pending' } as const)
    return (await proven(relayer, plan, head.number)) ?? unproven
  }

  const { to, data, gas } = plan.via
  const outcome = await sender.outcome(job.id)
  if (outcome.status === 'pending') return { status: 'pending', txHash: outcome.hash }
  if (outcome.status === 'landed' && outcome.receipt.status === 'success') return ended(plan, outcome.receipt)

  const head = await client.getBlock()
  const copy = await proven(relayer, plan, head.number)
  if (copy) return copy
  if (outcome.status === 'landed') {
    const replay = { account: relayer.key.address, to, data, blockNumber: outcome.receipt.blockNumber }
    const revert = await client.call(replay).then(() => undefined, Reverts.find)
    return { status: 'failed', txHash: outcome.hash, reason: revert?.message ?? Reverts.decode('0x') }
  }
  if (job.txHash || head.timestamp > plan.validUntil) return lapsed
  return { status: 'pending', txHash: await sender.send({ key: job.id, to, data, gas: BigInt(gas) }) }
}

/**
 * Hands a bundled job to the bundler, unless it has it. This is repeated while the job is pending, since bundlers
 * drop operations, and hold only a few from one account at a time.
 */
export async function offer({ chain, bundler }: Relayer, job: Job): Promise<void> {
  const { via, proof } = readPlan(job.plan)
  const hash = proof?.topics[1]
  if (!bundler || !hash || !('bundled' in via)) return
  if (await bundler.request({ method: 'eth_getUserOperationByHash', params: [hash] })) return
  const { entryPoint } = chain.deployment.contracts
  await bundler.request(
    { method: 'eth_sendUserOperation', params: [via.bundled, entryPoint] },
    { retryCount: 0 },
  )
}

async function proven({ chain }: Relayer, plan: Plan, head: bigint): Promise<Progress | undefined> {
  if (!plan.proof) return undefined
  const toBlock = Math.min(Number(head), plan.fromBlock + proofBlocks)
  const log = await Logs.earliest(BigInt(Math.min(plan.fromBlock, toBlock)), BigInt(toBlock), (page) => {
    const range = { fromBlock: numberToHex(page.fromBlock), toBlock: numberToHex(page.toBlock) }
    return chain.client.request({ method: 'eth_getLogs', params: [{ ...plan.proof, ...range }] })
  })
  return log && ended(plan, await chain.client.getTransactionReceipt({ hash: log.transactionHash as Hex }))
}

function ended({ proof }: Plan, { logs, transactionHash: txHash }: TransactionReceipt): Progress {
  const reason = proof && operationFailure(proof, logs)
  return reason ? { status: 'failed', txHash, reason } : { status: 'confirmed', txHash }
}
