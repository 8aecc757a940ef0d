import { codes, RpcError } from '../../sdk/protocol/RpcError.ts'
import type { NodeAuthority } from '../authority/node-authority.ts'
import type { Call } from '../call.ts'
import type { Logger } from '../log.ts'
import type { Metrics } from '../metrics.ts'
import type { Settings } from '../settings.ts'
import { StoreError } from '../store/snapshot.ts'
import { type Answer, runTool } from '../tools/run.ts'

/** A way of paying. It checks the call's payment and authority, runs the tool, and charges for a success. */
export interface Cashier {
  call(call: Call): Promise<string>
}

export interface GateParts {
  /** Takes vouchers. Absent on a node with no chain, whose services are all free. */
  paid: Cashier | undefined
  authority: NodeAuthority
  metrics: Metrics
  settings: Settings
  log: Logger
}

/** The only way to a tool. */
export class Gate {
  readonly #parts: GateParts
  #freeCalls = 0

  constructor(parts: GateParts) {
    this.#parts = parts
  }

  /** The answer's JSON-RPC member. Rejects with an `RpcError` when the call is refused and nothing ran. */
  async call(call: Call, paid = this.#parts.paid): Promise<string> {
    const { metrics } = this.#parts
    const started = performance.now()
    try {
      return await (paid && call.service.listing.pricePerCall > 0n ? paid.call(call) : this.#free(call))
    } catch (cause) {
      const error = cause instanceof StoreError ? storeAway() : cause
      call.tool.meter.calls.refused++
      if (error instanceof RpcError) metrics.refusals.inc({ code: error.code })
      throw error
    } finally {
      metrics.callSeconds.observe((performance.now() - started) / 1000)
    }
  }

  async #free(call: Call): Promise<string> {
    const admission = await this.#parts.authority.check(call, undefined)
    // A session runs one call at a time, but nothing else bounds a free service's.
    if (this.#freeCalls >= this.#parts.settings.maxFreeCalls) {
      throw new RpcError(codes.busy, 'too many free calls are running; try again shortly')
    }
    let answer: Answer
    this.#freeCalls++
    try {
      await admission?.commit()
      answer = await runTool(call.tool.tool, call.args, call.control, this.#parts)
    } finally {
      this.#freeCalls--
    }
    call.tool.meter.calls[answer.succeeded ? 'served' : 'failed']++
    admission?.finish(answer)
    return answer.member
  }
}

function storeAway(): RpcError {
  return new RpcError(codes.busy, "the node can't reach its store; nothing was charged, so try again shortly")
}
