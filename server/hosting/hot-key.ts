import type { Address, Hex } from 'viem'
import { privateKeyToAccount } from 'viem/accounts'
import * as Operators from '../../sdk/chain/Operators.ts'
import * as Services from '../../sdk/chain/Services.ts'
import type { Resources } from '../context.ts'
import { awaitIndex } from '../indexer/progress.ts'
import { type Hosted, hotKeyOf, leadsTo, refusal, requireHosted } from './hosted-node.ts'

/**
 * An operator has one hot key, so giving the job to a hosted node takes it from any other node. This says why
 * that would strand the other's vouchers, or nothing if it wouldn't.
 */
export async function obstacleToHosting(
  resources: Resources,
  operator: Address,
  hosted: Hosted | null,
): Promise<string | undefined> {
  const { db, chain } = resources
  const registered = await Operators.get(chain, operator)
  if (!registered || registered.hotKey === hosted?.hotKey) return undefined
  const others = (await Services.ofOperator(chain, operator)).filter(
    (listing) => !leadsTo(hosted?.services ?? [], listing),
  )
  const preface = `You already run a node, which settles with the hot key ${registered.hotKey}. An operator has one hot key, so a hosted node would leave that one unable to settle.`
  if (others.some(({ active }) => active)) {
    return `${preface} To keep both, host from another wallet. To switch, first pause your listings and settle their sessions.`
  }
  // With every listing paused no session can open, so an index that has caught up knows of them all.
  if (!(await awaitIndex(resources))) return `${preface} Its sessions can't be checked just now; try again.`
  const open = await db.session.count({
    where: { operator, closedBlock: null, serviceId: { in: others.map(({ id }) => id) } },
  })
  return open > 0 ? `${preface} First settle its open sessions; there are ${open}.` : undefined
}

/** The hosted key's agreement to settle for the operator. The chain takes no hot key without one. */
export async function consent(resources: Resources, operator: Address): Promise<Hex> {
  const hosted = await requireHosted(resources.db, operator)
  const obstacle = await obstacleToHosting(resources, operator, hosted)
  if (obstacle) throw refusal(obstacle)
  return Operators.consent(resources.chain, privateKeyToAccount(hotKeyOf(resources.env, hosted)), operator)
}
