import { readArguments } from '../../sdk/bridge/tool-arguments.ts'
import { toolName } from '../../sdk/bridge/tool-name.ts'
import type { Arguments } from '../../sdk/client/call.ts'
import { CallError } from '../../sdk/client/call-error.ts'
import { plainText } from '../../sdk/client/plain-text.ts'
import { least } from '../../sdk/client/price.ts'
import * as Market from '../../sdk/protocol/Market.ts'
import * as Nesting from '../../sdk/protocol/Nesting.ts'
import { searchTools } from '../catalogue/tool-search.ts'
import type { Hold } from './hold.ts'
import { type Bounds, questionOf, refusalOf } from './limits.ts'
import { longestPreview, pay } from './payment.ts'
import type { Purse } from './purse.ts'
import type { Spec, ToolChoice } from './spec.ts'
import { type CallStep, isOver, type StepLog, type StepOf, toOffer } from './step-log.ts'
import { Stop } from './stop.ts'
import type { Workshop } from './workshop.ts'

export const approvalMs = 24 * 3_600_000
const largestLog = 64_000_000

type SearchStep = StepOf<'search', unknown[]>
const toolList = Market.tool.array()

/**
 * All that a planner can do. Every limit is applied here, to the step log, so it holds whatever the planner
 * asks, in parallel too. A step's key names its place in the plan: asked for again, the step is not repeated.
 */
export class Run {
  /** What the agent may call, by listed name: the chosen tools that are on sale, and those that it has found. */
  readonly tools = new Map<string, Market.Tool>()
  readonly #agreed = new Map<string, bigint>()

  constructor(
    readonly workshop: Workshop,
    readonly spec: Spec,
    readonly hold: Hold,
    readonly log: StepLog,
    private readonly purse: Purse,
  ) {}

  get stepsLeft(): number {
    return this.spec.stepCap - this.log.all.filter(({ detail }) => detail.kind !== 'model').length
  }

  get moneyLeft(): bigint {
    return this.spec.runCap - this.log.committed
  }

  async equip(choices: ToolChoice[]): Promise<void> {
    const distinct = new Map(choices.map((choice) => [toolName(choice), choice]))
    const pages = await Promise.all(
      [...distinct.values()].map(({ serviceId: service, name }) =>
        searchTools(this.workshop.db, { q: '', service, name, limit: 1, offset: 0 }),
      ),
    )
    for (const tool of pages.flatMap(({ tools }) => tools)) this.tools.set(toolName(tool), tool)
    for (const [name, { price }] of distinct) this.#agreed.set(name, price)
  }

  /** Throws `Stop` unless the run may go on. */
  async bounds(): Promise<Omit<Bounds, 'left'>> {
    const limits = await this.purse.limits()
    if (this.hold.cancelling.signal.aborted) throw new Stop('cancelled')
    if (this.workshop.stopping.aborted) throw new Stop('released')
    if (this.log.size > largestLog) throw new Stop('failed', "The run's results have passed 64 MB.")
    return { limits, stamper: this.purse.stamper }
  }

  /** Searches among the tools that the run could pay for. Those that `choose` keeps become callable. */
  async search(
    key: string,
    query: string,
    choose: (tools: Market.Tool[]) => Promise<Market.Tool[]>,
  ): Promise<Market.Tool[]> {
    let step = this.log.get<SearchStep>(key)
    if (step?.state !== 'done') {
      const bounds = await this.bounds()
      const detail = { kind: 'search' as const, query, found: [], at: Date.now() }
      if (!step) this.#assertStepLeft()
      await this.log.save<SearchStep>({ key, state: 'running', cost: 0n, detail, data: [] })
      const left = this.moneyLeft
      const maxPrice = least(left, bounds.limits.maxPrice)
      const page = await searchTools(this.workshop.db, { q: query, maxPrice, limit: 100, offset: 0 })
      const tools = await choose(page.tools.filter((tool) => !refusalOf(tool, { ...bounds, left })))
      step = await this.log.save<SearchStep>({
        key,
        state: 'done',
        cost: 0n,
        detail: { ...detail, found: tools.map(toOffer), took: Date.now() - detail.at },
        data: toolList.encode(tools),
      })
    }
    const found = toolList.parse(step.data)
    for (const tool of found) this.tools.set(toolName(tool), tool)
    return found
  }

  /**
   * Resolves to the step once it is over. Throws `Stop` if the run must wait, or end. A call with a `flaw` is
   * refused, and still takes a step.
   */
  async call(key: string, name: string, args: unknown, flaw?: string): Promise<CallStep> {
    let step = this.log.get<CallStep>(key)
    if (step && isOver(step)) return step
    const bounds = await this.bounds()
    step ??= await this.#admit(key, name, args, bounds, flaw)
    const { state, detail } = step
    if (state === 'asking' && detail.at + approvalMs > Date.now()) throw new Stop('paused')
    if (state === 'asking' || state === 'declined') {
      const problem = state === 'declined' ? 'The owner declined it.' : 'Nobody approved it within a day.'
      return this.log.save<CallStep>({ ...step, state: 'refused', cost: 0n, detail: { ...detail, problem } })
    }
    if (state === 'approved')
      step = await this.log.save<CallStep>({
        ...step,
        state: 'running',
        detail: { ...detail, at: Date.now() },
      })
    return isOver(step) ? step : this.#pay(step)
  }

  /** Nothing is awaited between judging a call and counting it, so parallel calls can't share the same room. */
  #admit(
    key: string,
    name: string,
    given: unknown,
    bounds: Omit<Bounds, 'left'>,
    flaw?: string,
  ): Promise<CallStep> {
    this.#assertStepLeft()
    const tool = this.tools.get(name)
    const absence = this.#agreed.has(name)
      ? 'It is not on sale now, or its seller is down.'
      : "It is not one of this agent's tools."
    let problem = flaw ?? (tool ? refusalOf(tool, { ...bounds, left: this.moneyLeft }) : absence)
    let args: Arguments = {}
    try {
      args = readArguments(given, tool?.inputSchema ?? {})
      if (Nesting.exceeds(args, 64)) [args, problem] = [{}, 'The arguments are nested too deeply.']
    } catch (error) {
      if (!(error instanceof CallError)) throw error
      problem ??= error.message
    }
    const question = tool && !problem ? questionOf(tool, this.spec, this.#agreed.get(name)) : undefined
    const shown = typeof given === 'string' ? given : JSON.stringify(args, null, 2)
    return this.log.save<CallStep>({
      key,
      state: problem ? 'refused' : question ? 'asking' : 'running',
      cost: tool && !problem ? tool.price : 0n,
      detail: {
        kind: 'call',
        at: Date.now(),
        name: plainText(tool?.name ?? name, 100),
        offer: tool && toOffer(tool),
        arguments: shown.slice(0, longestPreview),
        isCut: shown.length > longestPreview,
        question,
        problem,
      },
      data: { args },
    })
  }

  #assertStepLeft(): void {
    if (this.stepsLeft <= 0)
      throw new Stop('failed', `The run has used its cap of ${this.spec.stepCap} steps.`)
  }

  async #pay(step: CallStep): Promise<CallStep> {
    const { run, cancelling } = this.hold
    // Money that this run can't use is left for the agent's other runs.
    const maxDeposit = step.cost + least(this.moneyLeft, step.cost * BigInt(this.stepsLeft))
    const paid = await pay(this.purse, { runId: run.id, step, signal: cancelling.signal, maxDeposit })
    const saved = await this.log.save<CallStep>(paid.step)
    if (paid.isRevoked) throw new Stop('failed', "The agent's delegation was revoked, or has expired.")
    if (cancelling.signal.aborted) throw new Stop('cancelled')
    return saved
  }
}
