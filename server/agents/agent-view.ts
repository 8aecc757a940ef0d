import type { Address } from 'viem'
import { portable } from '../../sdk/protocol/Crypto.ts'
import { type KeyBudget, readKeys } from '../budgets/keys.ts'
import type { Resources } from '../context.ts'
import { type Database, units } from '../database.ts'
import type { Agent } from '../generated/client.ts'
import { delegationOf } from './delegation.ts'
import { listRuns, type RunSummary } from './run-view.ts'
import type { Schedule } from './schedule.ts'
import { fromFile, type Spec } from './spec.ts'

/** All that a browser may know of an agent. Its secrets are not among it. */
export interface AgentView {
  id: string
  spec: Spec
  modelId: string | undefined
  key: Address
  bitcoinAddress: string
  budget: KeyBudget | undefined
  delegation:
    | { id: string; principal: string; scopes: string[]; expiresAt: Date; isImported: boolean }
    | undefined
  schedule: (Schedule & { next: Date | null }) | undefined
  hasToken: boolean
}

export interface AgentRow extends Pick<Spec, 'name' | 'planner'> {
  id: string
  lastRun: RunSummary | undefined
  /** Runs that wait for their owner. */
  waiting: number
  spent: bigint
}

export async function viewAgent(resources: Resources, agent: Agent): Promise<AgentView> {
  const key = agent.key as Address
  const [budget] = await readKeys(resources, agent.owner as Address, [key])
  const named = budget?.limits.delegationId
  const chain = await delegationOf(resources.db, portable, agent, named)
  return {
    id: agent.id,
    spec: fromFile(agent.spec),
    modelId: agent.modelId ?? undefined,
    key,
    bitcoinAddress: agent.bitcoinAddress,
    budget,
    delegation: chain && {
      id: chain.leaf.id,
      principal: chain.root.principal,
      scopes: chain.leaf.envelope.scopes,
      expiresAt: new Date(chain.leaf.expiresAt),
      isImported: agent.delegation?.includes(chain.leaf.id) ?? false,
    },
    schedule: agent.schedule ? { ...JSON.parse(agent.schedule), next: agent.nextRunAt } : undefined,
    hasToken: agent.tokenHash !== null,
  }
}

export async function listAgents(db: Database, owner: Address): Promise<AgentRow[]> {
  const [agents, tallies] = await Promise.all([
    db.agent.findMany({ where: { owner }, select: { id: true, spec: true }, orderBy: { createdAt: 'desc' } }),
    db.agentRun.groupBy({
      by: ['agentId', 'state'],
      where: { agent: { owner } },
      _count: true,
      _sum: { spent: true },
    }),
  ])
  return Promise.all(
    agents.map(async ({ id, spec }) => {
      const { name, planner } = fromFile(spec)
      const own = tallies.filter(({ agentId }) => agentId === id)
      return {
        id,
        name,
        planner,
        lastRun: (await listRuns(db, id, 0, 1)).runs[0],
        waiting: own.find(({ state }) => state === 'waiting')?._count ?? 0,
        spent: own.reduce((sum, { _sum }) => sum + units(_sum.spent), 0n),
      }
    }),
  )
}
