import type { ServerResponse } from 'node:http'
import type * as Wire from '../../sdk/protocol/Wire.ts'
import { longestStallMs, sendServed } from '../http/messages.ts'
import { afterBuyers } from '../http/precedence.ts'
import type { RequestId } from './request.ts'

const resultStart = '"result":{'
/** Proxies and clients give up on a connection that stays silent. */
const keepAliveMs = 15_000

/** The answer to one JSON-RPC request: plain JSON, or an event stream once there is progress to report. */
export class Reply {
  id: RequestId = null
  stateless = false
  readonly #response: ServerResponse
  #keepAlive: NodeJS.Timeout | undefined

  constructor(response: ServerResponse) {
    this.#response = response
  }

  /** Turns the reply into an event stream, and returns the function that reports progress on it. */
  stream(progressToken: string | number): (update: Wire.Progress) => void {
    const response = this.#response
    // Progress is dropped rather than piled up for a buyer who isn't reading.
    const write = (text: string): void => {
      if (!response.writableEnded && !response.writableNeedDrain) response.write(text)
    }
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    })
    this.#keepAlive = setInterval(write, keepAliveMs, ':\n\n')
    response.on('close', () => clearInterval(this.#keepAlive))
    return ({ progress, total, message }) => {
      const params = { progressToken, progress, total, message }
      write(
        `event: message\ndata: ${JSON.stringify({ jsonrpc: '2.0', method: 'notifications/progress', params })}\n\n`,
      )
    }
  }

  /** Answers a call that was served. `member` is the response's serialized `result` or `error`. */
  serve(member: string): void {
    this.#write(member, 200)
  }

  /** Gives any other answer. */
  end(member: string, status = 200): void {
    afterBuyers(this.#response, () => this.#write(member, status))
  }

  #write(member: string, status: number): void {
    const body = `{"jsonrpc":"2.0","id":${JSON.stringify(this.id)},${this.stateless ? complete(member) : member}}`
    clearInterval(this.#keepAlive)
    if (this.#keepAlive) this.#response.setTimeout(longestStallMs).end(`event: message\ndata: ${body}\n\n`)
    else sendServed(this.#response, status, body)
  }
}

/** The stateless revision wants every result to say that it is final. */
function complete(member: string): string {
  if (!member.startsWith(resultStart)) return member
  const rest = member.slice(resultStart.length)
  return `${resultStart}"resultType":"complete"${rest === '}' ? '' : ','}${rest}`
}
