import * as Json from '../../sdk/protocol/Json.ts'
import { cancelled, codes, RpcError } from '../../sdk/protocol/RpcError.ts'
import type * as Wire from '../../sdk/protocol/Wire.ts'
import type { Logger } from '../log.ts'
import type { Settings } from '../settings.ts'
import { type Tool, type ToolContext, ToolError } from './tool.ts'

/** How a call ended. */
export interface Answer {
  /** The JSON-RPC response's `"result":…` or `"error":…` member, serialized once for store and socket. */
  member: string
  /** Only a success is charged. */
  succeeded: boolean
}

export function errorMember(error: RpcError): string {
  return `"error":${JSON.stringify(error)}`
}

/** What a running call can be told, and what it can tell its buyer. */
export class CallControl implements ToolContext {
  reason: RpcError | undefined
  /** Told of an abort, by whoever waits for the tool. */
  onAbort: ((reason: RpcError) => void) | undefined
  /** Made on first use: most calls never look at it, and it costs as much as parsing the request. */
  #controller: AbortController | undefined

  constructor(readonly progress: (update: Wire.Progress) => void) {}

  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.reason) this.#controller.abort(this.reason)
    return this.#controller.signal
  }

  abort(reason: RpcError): void {
    this.reason ??= reason
    this.onAbort?.(this.reason)
    this.#controller?.abort(this.reason)
  }

  cancel(): void {
    this.abort(new RpcError(codes.internal, 'the call was cancelled and not charged', { reason: cancelled }))
  }
}

/** Runs a tool within the node's limits. It never rejects: a failure is an answer. */
export async function runTool(
  tool: Tool,
  args: unknown,
  control: CallControl,
  { settings, log }: { settings: Settings; log: Logger },
): Promise<Answer> {
  try {
    if (control.reason) throw control.reason
    if (!Json.isObject(args)) throw new ToolError('invalid arguments: expected an object')
    const returned = tool.call(args, control)
    const result = returned instanceof Promise ? await untilAborted(returned, control, settings) : returned
    if (!Array.isArray(result?.content)) throw new TypeError('The tool returned no `content` array.')
    const member = `"result":${JSON.stringify(result)}`
    if (member.length * 3 > settings.maxResultBytes && Buffer.byteLength(member) > settings.maxResultBytes) {
      throw new ToolError(`the result is larger than this node's limit of ${settings.maxResultBytes} bytes`)
    }
    return { member, succeeded: !result.isError }
  } catch (error) {
    let failure = control.reason
    if (error instanceof ToolError) failure ??= new RpcError(codes.invalidParams, error.message)
    if (!failure) log.error({ err: error, tool: tool.definition.name }, 'a tool failed')
    failure ??= new RpcError(codes.internal, 'the tool failed, and the call was not charged')
    return { member: errorMember(failure), succeeded: false }
  }
}

/** A tool that ignores its signal must not hold its session's turn. */
function untilAborted<T>(running: Promise<T>, control: CallControl, settings: Settings): Promise<T> {
  const timer = setTimeout(() => {
    const message = `the tool did not answer in ${settings.toolTimeoutSeconds} s, and the call was not charged`
    control.abort(new RpcError(codes.internal, message))
  }, settings.toolTimeoutSeconds * 1000)
  return new Promise<T>((resolve, reject) => {
    control.onAbort = reject
    running.then(resolve, reject)
  }).finally(() => clearTimeout(timer))
}
