import type { Address } from 'viem'
import { portable } from '../../sdk/protocol/Crypto.ts'
import { type KeyBudget, readKeys } from '../budgets/keys.ts'
import type { Resources } from '../context.ts'
import { type Database, units } from '../database.ts'
import type { Agent } from '../generated/client.ts'
import { delegationOf } from './delegation.ts'
import type { RunSummary } from './run-view.ts'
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

type LastRun = Pick<RunSummary, 'state' | 'outcome' | 'createdAt'>

export interface AgentRow extends Pick<Spec, 'name' | 'planner'> {
  id: string
  lastRun: LastRun | undefined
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

type Tally = Pick<Agent, 'id' | 'spec' | 'spent'> & { waiting: number } & (LastRun | { createdAt: null })

export async function listAgents(db: Database, owner: Address): Promise<AgentRow[]> {
  const rows = await db.$queryRaw<Tally[]>`
    SELECT a.id, a.spec, a.spent + coalesce(due.spent, 0) AS spent, coalesce(due.waiting, 0) AS waiting, last.*
    FROM "Agent" a
    LEFT JOIN (
      SELECT "agentId", sum(r.spent) AS spent, count(*) FILTER (WHERE state = 'waiting')::int AS waiting
      FROM "AgentRun" r JOIN "Agent" own ON own.id = "agentId"
      WHERE "dueAt" IS NOT NULL AND own.owner = ${owner} GROUP BY "agentId"
    ) due ON due."agentId" = a.id
    LEFT JOIN LATERAL (
      SELECT state, outcome, "createdAt" FROM "AgentRun" WHERE "agentId" = a.id ORDER BY "createdAt" DESC LIMIT 1
    ) last ON true
    WHERE a.owner = ${owner} ORDER BY a."createdAt" DESC`
  return rows.map(({ id, spec, spent, waiting, ...last }) => {
    const { name, planner }: Spec = JSON.parse(spec)
    return { id, name, planner, lastRun: last.createdAt ? last : undefined, waiting, spent: units(spent) }
  })
}
