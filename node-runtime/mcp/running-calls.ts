import { setTimeout } from 'node:timers/promises'
import { codes, RpcError } from '../../sdk/protocol/RpcError.ts'
import type { Replicas } from '../store/voucher-store.ts'
import type { CallControl } from '../tools/run.ts'
import type { RequestId } from './request.ts'

/** How a caller names its own call when it cancels it. Both the key and the MCP session's id are its secrets. */
export interface CallName {
  idempotencyKey: unknown
  mcpSession: unknown
  requestId: RequestId | unknown
}

/** The calls that have been read and not yet answered. */
export class RunningCalls {
  readonly #calls = new Map<CallControl, CallName>()
  readonly #replicas: Replicas | undefined
  #draining = false

  constructor(replicas: Replicas | undefined) {
    this.#replicas = replicas
    replicas?.listen((name) => this.#cancelOwn(name as CallName))
  }

  add(control: CallControl, name: CallName): void {
    if (this.#draining) throw stopping()
    this.#calls.set(control, name)
  }

  delete(control: CallControl): void {
    this.#calls.delete(control)
  }

  /** A load balancer may have sent the call to another replica. */
  cancel(name: CallName): void {
    this.#cancelOwn(name)
    this.#replicas?.tell(name)
  }

  #cancelOwn({ idempotencyKey, mcpSession, requestId }: CallName): void {
    for (const [control, name] of this.#calls) {
      const byKey = idempotencyKey !== undefined && name.idempotencyKey === idempotencyKey
      const byId = mcpSession !== undefined && name.mcpSession === mcpSession && name.requestId === requestId
      if (byKey || byId) control.cancel()
    }
  }

  /** Refuses new calls and waits for the rest. Any still running at the deadline are ended, free of charge. */
  async drain(timeoutMs: number): Promise<void> {
    this.#draining = true
    const deadline = Date.now() + timeoutMs
    while (this.#calls.size > 0) {
      if (Date.now() >= deadline) for (const control of this.#calls.keys()) control.abort(stopping())
      await setTimeout(10)
    }
  }
}

function stopping(): RpcError {
  return new RpcError(codes.busy, 'the node is shutting down; nothing was charged, so try again shortly')
}
