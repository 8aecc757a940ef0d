import type { Address } from 'viem'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Services from '../../sdk/chain/Services.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import { exchange } from '../../sdk/client/exchange.ts'
import { pause } from '../../sdk/client/timing.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import * as Service from '../../sdk/protocol/Service.ts'
import type { Session } from '../../sdk/protocol/Session.ts'
import * as Voucher from '../../sdk/protocol/Voucher.ts'
import * as Wire from '../../sdk/protocol/Wire.ts'
import { plural } from '../_ui/figures.ts'
import { Failure } from '../_wallet/failure.ts'
import { type Step, sponsoredStep, type Tools } from '../_wallet/steps.ts'

const patienceMs = 30_000

export function reclaimStep(id: bigint): Step {
  return sponsoredStep(
    'Take the deposit back',
    (facilitator, signer) => facilitator.reclaim({ signer }, id),
    (chain) => Sessions.reclaimCall(chain, id),
  )
}

/** Resolves to whether the node said that it would settle. */
async function askNode({ chain, signer }: Tools, { id, serviceId }: Session): Promise<boolean> {
  const signature = await signer.signTypedData(Voucher.closeRequest(Voucher.domainOf(chain.deployment), id))
  const service = await Services.get(chain, serviceId)
  try {
    const url = Service.route(service?.endpoint ?? '', 'settle')
    const answer = await exchange((url, init) => fetch(url, init), {
      url,
      body: { sessionId: id.toString(), signature },
      silence: patienceMs,
    })
    return Wire.settleResponse.safeParse(answer).success
  } catch {
    return false
  }
}

/** Has each session's node settle it, or reclaims it if it has expired. Resolves to those that are still open. */
export async function closeSessions(tools: Tools, ids: readonly bigint[]): Promise<Session[]> {
  const { chain } = tools
  const stillOpen = async (): Promise<Session[]> =>
    (await Promise.all(ids.map((id) => Sessions.get(chain, id)))).flatMap((session) =>
      session?.status === 'open' ? [session] : [],
    )
  const now = await Chain.now(chain)
  const promised = new Set<bigint>()
  for (const session of await stillOpen()) {
    if (session.expiresAt <= now) await reclaimStep(session.id).run(tools)
    else if (await askNode(tools, session)) promised.add(session.id)
  }
  for (const deadline = Date.now() + patienceMs; ; await pause(500)) {
    const left = await stillOpen()
    if (Date.now() > deadline || !left.some(({ id }) => promised.has(id))) return left
  }
}

async function closeOrFail(tools: Tools, ids: readonly bigint[]): Promise<void> {
  const left = await closeSessions(tools, ids)
  if (left.length === 0) return
  const held = left.reduce((sum, { deposit }) => sum + deposit, 0n)
  const last = new Date(Math.max(...left.map(({ expiresAt }) => expiresAt)) * 1000)
  throw new Failure(
    `${plural(left.length, 'session')} did not close`,
    `The seller's node did not settle, so ${Amount.format(held)} stays locked. Try again later, or reclaim it on the Budgets page after ${last.toLocaleString()}.`,
  )
}

export function closeStep(id: bigint): Step {
  return { label: "Ask the seller's node to settle", run: (tools) => closeOrFail(tools, [id]) }
}

/** Reads the key's sessions when it runs, so that one which opened at the last moment is closed too. */
export function closeKeySessionsStep(key: Address): Step {
  return {
    label: 'Close its open sessions, with one signature each',
    async run(tools) {
      const { chain, signer } = tools
      const budget = await Budgets.get(chain, await Budgets.accountOf(chain, signer.address), key)
      await closeOrFail(tools, budget?.open ?? [])
    },
  }
}
