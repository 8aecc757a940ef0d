import type { IncomingMessage, ServerResponse } from 'node:http'
import { join } from 'node:path'
import { Allowance, HttpError, type Logger } from '../../../node-runtime/index.ts'
import type { Resources } from '../../context.ts'
import { type Hosted, hostingOf } from '../hosted-node.ts'
import type { Quotas } from '../quotas.ts'
import { erase } from './erase.ts'
import { diskUse } from './folder.ts'
import { type NodeParts, type RunningNode, runNode } from './running-node.ts'
import { type SupplyParts, supplier } from './supply.ts'

export interface TenantParts extends Resources, SupplyParts {
  /** The host's data folder, and its id. */
  data: string
  dataId: string
  quotas: Quotas
  /** How many blocks must follow a stopped node's last settlement before it counts as settled for good. */
  finalityBlocks: number
}

const longestPauseMs = 60_000
const diskEveryMs = 10_000

const problems = {
  key: 'Its key is no longer your hot key, so it cannot settle and has stopped serving. It keeps its vouchers: make its key your hot key again before their sessions expire.',
  full: 'The host has no room for another node yet. It starts by itself when there is room.',
  disk: 'Its data has outgrown the disk quota, so it takes no calls. It still settles. Move it to your own machine, or delete it.',
  unsettled: 'Its last settlements have not landed yet. Check that its hot key has gas.',
  fault: "It met a fault, whose cause is in the marketplace's log, and keeps trying. Its vouchers are kept.",
}

/** One operator's node on the host. Whatever goes wrong with it stays here. */
export class Tenant {
  readonly #parts: TenantParts
  readonly #nodeParts: NodeParts
  readonly #log: Logger
  readonly #rate: Allowance
  /** Each start reads the upstreams anew, on the core that all tenants share. */
  readonly #starts = new Allowance(6, 60_000)
  #node: RunningNode | undefined
  /** What the node was started from. It is started again when that changes. */
  #startedFrom: string | undefined
  #restarting: Promise<unknown> | undefined
  #work: Promise<void> | undefined
  #retry = { from: '', failures: 0, at: 0 }
  #settledAtBlock: bigint | undefined
  #disk = { isFull: false, checkedAt: 0 }
  #requests = 0

  constructor(parts: TenantParts, { operator, hotKey }: Hosted) {
    const { env, quotas } = parts
    const log = parts.log.child({ operator })
    const supply = supplier({ ...parts, log }, quotas.callsAtOnce)
    this.#parts = parts
    this.#log = log
    this.#rate = new Allowance(quotas.requestsPerMinute, 60_000)
    this.#nodeParts = { env, quotas, log, supply, folder: join(parts.data, hotKey) }
  }

  /** Brings the node a step nearer to its goal, unless it is still taking the last one. It never rejects. */
  step(hosted: Hosted, isKeyInForce: boolean): Promise<void> {
    const services = hosted.services.flatMap(({ serviceId, source }) =>
      serviceId ? `${serviceId} ${source}` : [],
    )
    const from = JSON.stringify([hosted.goal === 'serving', isKeyInForce, services])
    if (from !== this.#retry.from) this.#retry = { from, failures: 0, at: 0 }
    if (Date.now() < this.#retry.at) return Promise.resolve()
    this.#work ??= this.#advance(hosted, isKeyInForce, from)
      .catch((error: unknown) => {
        this.#log.error({ err: error }, 'a hosted node failed and will be tried again')
        this.#retry.at = Date.now() + Math.min(longestPauseMs, 500 * 2 ** this.#retry.failures++)
        return problems.fault
      })
      .then((problem) => this.#report(hosted, problem ?? null))
      .catch((error: unknown) => this.#log.error({ err: error }, "a hosted node's state was not saved"))
      .finally(() => {
        this.#work = undefined
      })
    return this.#work
  }

  /** The operator's own requests pass every quota, so that no flood keeps it from settling. */
  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { requestsAtOnce, requestsPerMinute } = this.#parts.quotas
    if (!this.#node?.hasToken(request)) {
      if (this.#requests >= requestsAtOnce) throw busy(`${requestsAtOnce} requests at once`)
      if (!this.#rate.has('')) throw busy(`${requestsPerMinute} requests a minute`)
      this.#rate.use('')
      const grows = request.method === 'POST' && request.url !== '/settle' && request.url !== '/revocations'
      if (this.#disk.isFull && grows) throw busy('disk space')
    }
    this.#requests++
    try {
      if (!this.#node) await this.#restarting
      if (!this.#node) throw new HttpError(503, 'this hosted node is not running; nothing was charged')
      await this.#node.listener(request, response)
    } finally {
      this.#requests--
    }
  }

  async close(): Promise<void> {
    this.#retry.at = Number.POSITIVE_INFINITY
    await this.#work
    await this.#stop()
  }

  /** Answers with what keeps the node from its goal, if anything does. */
  async #advance(hosted: Hosted, isKeyInForce: boolean, from: string): Promise<string | undefined> {
    const { db } = this.#parts
    const { operator, goal, settled } = hosted
    const ids = hosted.services.flatMap(({ serviceId }) => serviceId ?? [])
    if (settled || ids.length === 0 || !isKeyInForce || (goal !== 'serving' && !hosted.folder)) {
      await this.#stop()
      if (settled)
        return void (goal === 'deleted' && (await erase(this.#parts, hosted, this.#nodeParts.folder)))
      if (goal === 'serving') return ids.length > 0 ? problems.key : undefined
      const open = { operator, serviceId: { in: ids }, closedBlock: null }
      if (hosted.folder && (await db.session.findFirst({ where: open }))) return problems.key
      return this.#markSettled(hosted)
    }
    if (!hosted.folder && !(await this.#claim(hosted))) return problems.full
    const current = from === this.#startedFrom ? this.#node : undefined
    if (!current && !this.#starts.has('')) return hosted.problem ?? undefined
    const node = current ?? (await this.#restart(hosted, from))
    if (goal !== 'serving') return this.#retire(hosted, node)
    if (Date.now() - this.#disk.checkedAt >= diskEveryMs) {
      const isFull = (await diskUse(this.#nodeParts.folder)) > this.#parts.quotas.diskBytes
      this.#disk = { isFull, checkedAt: Date.now() }
    }
    return this.#disk.isFull ? problems.disk : undefined
  }

  async #claim({ operator }: Hosted): Promise<boolean> {
    const { db, env, dataId } = this.#parts
    if ((await db.hostedNode.count({ where: { folder: { not: null } } })) >= hostingOf(env).mostNodes)
      return false
    const { count } = await db.hostedNode.updateMany({
      where: { operator, goal: 'serving', OR: [{ folder: null }, { folder: dataId }] },
      data: { folder: dataId },
    })
    return count > 0
  }

  async #restart(hosted: Hosted, from: string): Promise<RunningNode> {
    this.#starts.use('')
    const starting = this.#stop().then(async () => {
      const node = await runNode(hosted, this.#nodeParts)
      this.#node = node
      this.#startedFrom = from
      void node.broken.then((error) => {
        this.#log.error({ err: error }, "a hosted node's store broke")
        this.#startedFrom = undefined
      })
      return node
    })
    this.#restarting = starting.catch(() => {})
    const node = await starting
    // The catalogue may have probed it a moment too soon, and be backing off.
    await this.#parts.db.service.updateMany({
      where: { operatorAddress: hosted.operator, live: false },
      data: { nextProbeAt: new Date() },
    })
    return node
  }

  async #stop(): Promise<void> {
    const node = this.#node
    this.#node = undefined
    this.#settledAtBlock = undefined
    await node?.close()
  }

  /** The node runs on until its settlements are final, since only it could send one again after a reorg. */
  async #retire(hosted: Hosted, node: RunningNode): Promise<string | undefined> {
    const { settled, unsettled, uncollected } = await node.settleAll(5000)
    if (settled > 0 || unsettled.length + uncollected > 0) this.#settledAtBlock = undefined
    if (unsettled.length + uncollected > 0) return problems.unsettled
    const head = await this.#parts.chain.client.getBlockNumber()
    this.#settledAtBlock ??= head
    if (head - this.#settledAtBlock < this.#parts.finalityBlocks) return undefined
    await this.#stop()
    return this.#markSettled(hosted)
  }

  async #markSettled({ operator, hotKey }: Hosted): Promise<undefined> {
    const where = { operator, hotKey, goal: { not: 'serving' } } as const
    await this.#parts.db.hostedNode.updateMany({ where, data: { settled: true } })
  }

  async #report({ hotKey, services, ...hosted }: Hosted, problem: string | null): Promise<void> {
    const { db } = this.#parts
    if (problem !== hosted.problem) await db.hostedNode.updateMany({ where: { hotKey }, data: { problem } })
    for (const { id, problem: was } of services) {
      const now = this.#node?.supplies.get(id)?.problem() ?? null
      if (now !== was) await db.hostedService.updateMany({ where: { id }, data: { problem: now } })
    }
  }
}

function busy(limit: string): HttpError {
  return new HttpError(429, `this hosted node is at its limit of ${limit}; nothing was charged`)
}
