import type pg from 'pg'
import type { Arguments } from '../../sdk/client/call.ts'
import type * as Market from '../../sdk/protocol/Market.ts'
import type * as Wire from '../../sdk/protocol/Wire.ts'
import { type Database, units } from '../database.ts'
import type { StepState } from '../generated/client.ts'
import type { Hold } from './hold.ts'
import { Stop } from './stop.ts'

/** A tool as a run saw it. The id and the price are decimal text. */
export type Offer = Pick<Market.Tool, 'name' | 'serviceName' | 'rating' | 'payers'> & {
  serviceId: string
  price: string
}

export interface CallDetail {
  kind: 'call'
  name: string
  /** Absent when the agent has no tool of that name. */
  offer?: Offer
  /** The start of the arguments, and of the result. */
  arguments: string
  result?: string
  isCut: boolean
  /** Why the owner is asked. */
  question?: string
  problem?: string
  /** Whether the seller did its part. Absent when the call says nothing about that. */
  wasServed?: boolean
}

/** What the page shows of a step. Times are in milliseconds. */
export type Detail = { at: number; took?: number } & (
  | CallDetail
  | { kind: 'search'; query: string; found: Offer[] }
  | { kind: 'model'; text: string; tokens: number | undefined }
)

export interface CallData {
  args: Arguments
  result?: Wire.ToolResult
}

export interface Step<Shown extends Detail = Detail, Data = unknown> {
  key: string
  position: number
  state: StepState
  cost: bigint
  detail: Shown
  data: Data
}

export type StepOf<Kind extends Detail['kind'], Data> = Step<Extract<Detail, { kind: Kind }>, Data>
export type CallStep = StepOf<'call', CallData>

export function toOffer({ serviceId, serviceName, name, price, rating, payers }: Market.Tool): Offer {
  return { serviceId: String(serviceId), serviceName, name, price: String(price), rating, payers }
}

export function isOver({ state }: Pick<Step, 'state'>): boolean {
  return state === 'done' || state === 'failed' || state === 'refused'
}

const save = `
  WITH run AS (
    UPDATE "AgentRun" SET revision = revision + 1, spent = greatest(spent, $9) WHERE id = $1 AND holder = $2
    RETURNING revision, cancelled
  ), step AS (
    INSERT INTO "AgentStep" ("runId", key, position, state, cost, detail, data, revision)
    SELECT $1, $3, $4, $5, $6, $7, $8, revision FROM run
    ON CONFLICT ("runId", key) DO UPDATE SET state = $5, cost = $6, detail = $7, data = $8, revision = excluded.revision
  ) SELECT cancelled FROM run`

/** A run's steps. A planner that starts again from the top finds here what it has already done. */
export class StepLog {
  /** Of all that the steps hold, in characters. */
  size = 0
  readonly #steps = new Map<string, Step>()

  private constructor(
    private readonly pool: pg.Pool,
    private readonly hold: Hold,
  ) {}

  static async load(db: Database, pool: pg.Pool, hold: Hold): Promise<StepLog> {
    const log = new StepLog(pool, hold)
    for (const row of await db.agentStep.findMany({ where: { runId: hold.run.id } })) {
      const [detail, data] = [JSON.parse(row.detail), JSON.parse(row.data)]
      log.#steps.set(row.key, { ...row, cost: units(row.cost), detail, data })
      log.size += row.data.length
    }
    return log
  }

  get<Kind extends Step>(key: string): Kind | undefined {
    return this.#steps.get(key) as Kind | undefined
  }

  get all(): Step[] {
    return [...this.#steps.values()]
  }

  get calls(): CallStep[] {
    return this.all.filter((step): step is CallStep => step.detail.kind === 'call')
  }

  /** What calls have cost, and what those under way may. */
  get committed(): bigint {
    return this.all.reduce((sum, { cost }) => sum + cost, 0n)
  }

  /** The step counts from the moment of this call, and is durable when it resolves. */
  async save<Kind extends Step>(fields: Omit<Kind, 'position'>): Promise<Kind> {
    const position =
      this.#steps.get(fields.key)?.position ?? Math.max(0, ...this.all.map((each) => each.position)) + 1
    const step = { ...fields, position } as Kind
    const { key, state, cost } = step
    this.#steps.set(key, step)
    const [detail, data] = [JSON.stringify(step.detail), JSON.stringify(step.data)]
    if (isOver(step)) this.size += data.length
    const spent = this.all.filter(isOver).reduce((sum, each) => sum + each.cost, 0n)
    const { run, token, cancelling } = this.hold
    const values = [run.id, token, key, position, state, cost, detail, data, spent]
    const [held] = (await this.pool.query({ name: 'save step', text: save, values })).rows
    if (!held) throw new Stop('released')
    if (held.cancelled) cancelling.abort()
    return step
  }
}
