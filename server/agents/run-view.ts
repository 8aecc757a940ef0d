import type { Address } from 'viem'
import { type Database, type Prisma, units } from '../database.ts'
import type { AgentRun, StepState } from '../generated/client.ts'
import { glance } from './glance.ts'
import { noSuchRun } from './runs.ts'
import type { BillLine } from './settlement.ts'
import { fromFile } from './spec.ts'
import type { CallData, Detail } from './step-log.ts'

const summary = {
  id: true,
  trigger: true,
  state: true,
  outcome: true,
  cancelled: true,
  spent: true,
  createdAt: true,
  endedAt: true,
} as const

type Row = Prisma.AgentRunGetPayload<{ select: typeof summary }>

export type RunSummary = Omit<Row, 'spent'> & { spent: bigint }

export interface StepView {
  key: string
  position: number
  state: StepState
  cost: bigint
  detail: Detail
}

export interface RunUpdate extends RunSummary {
  /** The answer, or why there is none. */
  answer: string | undefined
  bill: BillLine[] | undefined
  /** Those that changed since the update before. */
  steps: StepView[]
}

const runsOnPage = 15
const summarize = (row: Row): RunSummary => ({ ...row, spent: units(row.spent) })

export async function listRuns(
  db: Database,
  agentId: string,
  skip: number,
): Promise<{ runs: RunSummary[]; next: number | undefined }> {
  const orderBy = [{ createdAt: 'desc' as const }, { id: 'asc' as const }]
  const rows = await db.agentRun.findMany({
    where: { agentId },
    select: summary,
    orderBy,
    skip,
    take: runsOnPage + 1,
  })
  return {
    runs: rows.slice(0, runsOnPage).map(summarize),
    next: rows.length > runsOnPage ? skip + runsOnPage : undefined,
  }
}

export async function ownRun(db: Database, owner: Address, id: string): Promise<AgentRun> {
  const run = await db.agentRun.findFirst({ where: { id, agent: { owner } } })
  if (!run) throw noSuchRun()
  return run
}

/** What never changes about a run. */
export function runHeading(run: AgentRun): {
  agentId: string
  name: string
  input: string
  runCap: bigint
  stepCap: number
} {
  const { name, runCap, stepCap } = fromFile(run.spec)
  return { agentId: run.agentId, name, input: JSON.parse(run.input), runCap, stepCap }
}

/**
 * A run as it stands, then each change, until nothing is left to do. It reads the database, so it shows the same
 * whichever worker has the run, and after a reload.
 */
export async function* watchRun(db: Database, id: string, signal?: AbortSignal): AsyncGenerator<RunUpdate> {
  for (let seen = -1; !signal?.aborted; ) {
    if (seen >= 0 && (await glance(db, id))?.revision === seen) continue
    const select = { ...summary, answer: true, bill: true, revision: true, dueAt: true }
    const row = await db.agentRun.findUnique({ where: { id }, select })
    if (!row) return
    const { answer, bill, revision, dueAt, ...rest } = row
    const steps = await db.agentStep.findMany({
      where: { runId: id, revision: { gt: seen } },
      omit: { runId: true, data: true, revision: true },
      orderBy: { position: 'asc' },
    })
    seen = revision
    yield {
      ...summarize(rest),
      answer: answer ? JSON.parse(answer) : undefined,
      bill: bill ? JSON.parse(bill) : undefined,
      steps: steps.map((step) => ({ ...step, cost: units(step.cost), detail: JSON.parse(step.detail) })),
    }
    if (!dueAt) return
  }
}

/** A call's whole arguments and result, as the JSON text of a `CallData`. */
export async function callInFull(db: Database, owner: Address, runId: string, key: string): Promise<string> {
  const step = await db.agentStep.findFirst({ where: { runId, key, run: { agent: { owner } } } })
  if (!step) throw noSuchRun()
  const { args, result }: CallData = Object(JSON.parse(step.data))
  return JSON.stringify({ args, result })
}
