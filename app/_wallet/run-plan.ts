import type { Hash } from 'viem'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Facilitator from '../../sdk/chain/Facilitator.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Site } from '../_shell/site.tsx'
import { rpc } from '../_trpc/browser.tsx'
import { openWallet, type Wallet } from './connection.ts'
import { explain, stillPending } from './explain.ts'
import { Failure } from './failure.ts'
import { facilitatorUrl } from './network.ts'
import type { Plan } from './plan.ts'
import type { Tools } from './steps.ts'

export interface Progress {
  /** How many steps are done. */
  done: number
  /** The next step's transaction, while it is pending. */
  sent?: Hash
}

const patienceMs = 180_000

function giveUp(): never {
  throw stillPending()
}

function toolsFor(site: Site, wallet: Wallet, onPending: (hash: Hash | undefined) => void): Tools {
  const chain = Chain.connect(site.deployment)
  const url = facilitatorUrl(site)
  const facilitator = url === undefined ? undefined : Facilitator.client(chain, { url })

  /** A wallet can speed a transaction up or cancel it, and either gives it another hash. */
  async function follow(hash: Hash): Promise<Hash> {
    onPending(hash)
    let cancelled = false
    const { transactionHash } = await chain.client
      .waitForTransactionReceipt({
        hash,
        timeout: patienceMs,
        onReplaced({ reason }) {
          cancelled = reason !== 'repriced'
        },
      })
      .catch(giveUp)
    onPending(undefined)
    if (cancelled) throw new Failure('You cancelled it in your wallet', 'Only the network fee was spent.')
    return transactionHash
  }

  return {
    chain,
    facilitator,
    wallet: { ...wallet, sendTransaction: async (request) => follow(await wallet.sendTransaction(request)) },
    signer: {
      address: wallet.account.address,
      signTypedData: (message) => wallet.signTypedData(message as never),
    },
    async land(outcome) {
      onPending(outcome.txHash)
      const last = await facilitator?.wait(outcome, AbortSignal.timeout(patienceMs)).catch(giveUp)
      onPending(undefined)
      if (last?.status !== 'confirmed')
        throw new Failure('It failed, and no money moved', last?.reason ?? 'Try again.')
    },
  }
}

async function requireFunds({ chain, signer }: Tools, needs: bigint): Promise<void> {
  const balance = await Token.balance(chain, signer.address)
  if (balance >= needs) return
  throw new Failure(
    'Not enough USDC',
    `This takes ${Amount.format(needs)} and your wallet holds ${Amount.format(balance)}. Nothing was sent. Add USDC to your wallet, then try again.`,
    'funds',
  )
}

/** Resolves once the pages' data includes what has just happened. An index that lags is no failure. */
export async function awaitIndex(): Promise<void> {
  await rpc.wallet.awaitIndex.query().catch(() => undefined)
}

/** Runs a plan from a step on, reporting each change. What goes wrong is thrown as a `Failure`. */
export async function runPlan(
  site: Site,
  plan: Pick<Plan, 'steps' | 'needs' | 'done'>,
  from = 0,
  report?: (progress: Progress) => void,
): Promise<void> {
  let done = from
  try {
    const tools = toolsFor(site, await openWallet(site), (sent) => report?.({ done, sent }))
    if (plan.needs && done === 0) await requireFunds(tools, plan.needs)
    for (const step of plan.steps.slice(done)) {
      await step.run(tools)
      done++
      report?.({ done })
    }
  } catch (error) {
    throw explain(error)
  }
  if (plan.done) await awaitIndex()
}
