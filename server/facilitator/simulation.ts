import { type Address, type Hex, type LocalAccount, size } from 'viem'
import { type BundlerClient, formatUserOperationRequest } from 'viem/account-abstraction'
import type * as Accounts from '../../sdk/chain/Accounts.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Fees from '../../sdk/chain/Fees.ts'
import * as Reverts from '../../sdk/chain/Reverts.ts'
import { type Plan, type Proof, planFormat } from './plan.ts'
import { Refusal } from './refusal.ts'
import { handleOpsData, type Op, proofOf, sponsor } from './sponsorship.ts'

export interface Relayer {
  chain: Chain.Chain
  key: LocalAccount
  bundler: BundlerClient | undefined
}

/** A plan that would succeed now, and the most gas that it can use. */
export interface Simulated {
  plan: Plan
  gas: bigint
  /** The gas that costs as much as a rollup's fee for its data, which a sender can pad at will. */
  dataGas: bigint
}

const validSeconds = 600
/** What `handleOps` adds to one sponsored operation's call and signature. */
const bundleBytes = 700
/** Jobs ahead in the queue can empty a storage slot that this one must then fill. */
const withHeadroom = (gas: bigint): bigint => (gas * 9n) / 8n + 60_000n

async function blankPlan(chain: Chain.Chain): Promise<Omit<Plan, 'via'>> {
  const [head, now] = await Promise.all([chain.client.getBlockNumber(), Chain.now(chain)])
  return { format: planFormat, fromBlock: Number(head), validUntil: now + validSeconds }
}

function estimate({ client }: Chain.Chain, account: Address, to: Address, data: Hex): Promise<bigint> {
  return client.estimateGas({ account, to, data, prepare: false }).catch(Reverts.rethrow)
}

export async function simulateCall(
  { chain, key }: Relayer,
  { to, data, proof }: { to: Address; data: Hex; proof?: Proof },
): Promise<Simulated> {
  const [plan, gas, dataGas, fees, balance] = await Promise.all([
    blankPlan(chain),
    estimate(chain, key.address, to, data).then(withHeadroom),
    Fees.dataGas(chain.client, size(data)),
    chain.client.estimateFeesPerGas(),
    chain.client.getBalance({ address: key.address }),
  ])
  if (balance < (gas + dataGas) * fees.maxFeePerGas) {
    throw new Refusal(
      503,
      `The facilitator, ${key.address}, is out of ETH. Tell whoever runs the marketplace.`,
    )
  }
  return { gas, dataGas, plan: { ...plan, via: { to, data, gas: Number(gas) }, proof } }
}

/** Runs the call as the EntryPoint would, and then the whole operation, which checks its signature. */
export async function simulateOperation(relayer: Relayer, operation: Accounts.Operation): Promise<Simulated> {
  const { chain, key, bundler } = relayer
  const { account: sender, ...signed } = operation
  const { entryPoint } = chain.deployment.contracts
  const [plan, callGasLimit, dataGas, fees] = await Promise.all([
    blankPlan(chain),
    estimate(chain, entryPoint, sender, signed.callData).then(withHeadroom),
    Fees.dataGas(chain.client, size(signed.callData) + size(signed.signature) + bundleBytes),
    chain.client.estimateFeesPerGas(),
  ])
  const draft: Op = {
    ...signed,
    ...fees,
    sender,
    callGasLimit,
    // ERC-7562's ceiling, which an owner's passkey wallet can need. What isn't used isn't paid for.
    verificationGasLimit: 500_000n,
    paymasterVerificationGasLimit: 60_000n,
    paymasterPostOpGasLimit: 0n,
    // The EntryPoint can't see the data fee, so this is how the paymaster pays it back to the key.
    preVerificationGas: 50_000n + dataGas,
  }
  const op = await sponsor(chain, key, draft, plan.validUntil)
  const bundle = { to: entryPoint, data: handleOpsData(op, key), proof: proofOf(chain, op) }
  if (!bundler) return simulateCall(relayer, bundle)

  await estimate(chain, key.address, bundle.to, bundle.data)
  // Only the bundler knows what it charges for its own overhead, such as a rollup's data.
  const { preVerificationGas, verificationGasLimit } = await bundler
    .estimateUserOperationGas({ ...op, entryPointAddress: entryPoint })
    .catch((error: unknown) => {
      const said = Reverts.rpcSaid(error) ?? 'it gave no answer.'
      throw new Refusal(503, `The facilitator's bundler didn't take the operation: ${said}`)
    })
  const priced = await sponsor(
    chain,
    key,
    { ...op, preVerificationGas, verificationGasLimit },
    plan.validUntil,
  )
  const bundled = formatUserOperationRequest(priced) as Extract<Plan['via'], { bundled: unknown }>['bundled']
  const limit =
    preVerificationGas + verificationGasLimit + callGasLimit + (op.paymasterVerificationGasLimit ?? 0n)
  // Only as much of its charge counts as data as the chain's own oracle bears out.
  const forData = BigInt(Math.min(Number(dataGas), Number(preVerificationGas)))
  return {
    gas: limit - forData,
    dataGas: forData,
    plan: { ...plan, via: { bundled }, proof: proofOf(chain, priced) },
  }
}
