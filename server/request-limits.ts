import { setTimeout as sleep } from 'node:timers/promises'
import { attempt } from '../sdk/protocol/Crypto.ts'
import * as Nesting from '../sdk/protocol/Nesting.ts'
import { Verdict } from '../sdk/protocol/RpcError.ts'
import { SlowLane } from '../sdk/system/slow-lane.ts'

export interface Limits {
  bodyBytes?: number
  bodySeconds?: number
  /** Requests that are being worked on. One whose body is still arriving takes no place. */
  atOnce?: number
  /** The body of a refusal, in the route's own form. */
  refusal?(message: string, status: number): Response
}

const deepest = 128
const mostArrivingBytes = 128 * 1024 * 1024
const refusalsPerSecond = 200

let arrivingBytes = 0

class Excess extends Verdict {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message)
  }
}

/** Gives a route handler limits of its own on size, nesting, time, load and the rate of failing requests. */
export function limited<Given extends Request, Rest extends unknown[]>(
  handler: (request: Given, ...rest: Rest) => Response | Promise<Response>,
  limits: Limits = {},
): (request: Given, ...rest: Rest) => Promise<Response> {
  const { bodyBytes = 2 * 1024 * 1024, bodySeconds = 30, atOnce = 1024 } = limits
  const { refusal = (error: string, status: number) => Response.json({ error }, { status }) } = limits
  const lane = new SlowLane(refusalsPerSecond)
  let working = 0

  async function answer(request: Given, rest: Rest): Promise<Response> {
    if (request.body) await admitBody(request, bodyBytes, bodySeconds)
    if (working >= atOnce) throw new Excess(429, 'The server is busy. Try again shortly.')
    working++
    try {
      return await handler(request, ...rest)
    } finally {
      working--
    }
  }

  return async (request, ...rest) => {
    const response = await answer(request, rest).catch((error: unknown) => {
      if (error instanceof Excess) return refusal(error.message, error.status)
      throw error
    })
    const wait = response.status >= 400 ? lane.wait() : 0
    if (wait > 0) await sleep(wait)
    return response
  }
}

/** Reads a copy of the body to its end, so that the handler finds all of it waiting. */
async function admitBody(request: Request, bodyBytes: number, bodySeconds: number): Promise<void> {
  const tooLarge = (): Excess => new Excess(413, `A request is at most ${bodyBytes} bytes.`)
  if (Number(request.headers.get('content-length')) > bodyBytes) throw tooLarge()
  const reader = (request.clone().body as ReadableStream<Uint8Array>).getReader()
  let isLate = false
  const timer = setTimeout(() => {
    isLate = true
    reader.releaseLock()
  }, bodySeconds * 1000)
  const stopped = (): never => {
    throw isLate
      ? new Excess(408, `A request must arrive within ${bodySeconds} s.`)
      : new Excess(400, 'The request was cut short.')
  }
  const chunks: Uint8Array[] = []
  let size = 0
  try {
    for (;;) {
      const { done, value } = await reader.read().catch(stopped)
      if (done) break
      chunks.push(value)
      size += value.length
      arrivingBytes += value.length
      if (size > bodyBytes) throw tooLarge()
      // Small requests, such as a revocation, get through whatever large ones do.
      if (size > 32_768 && arrivingBytes > mostArrivingBytes) {
        throw new Excess(429, 'The server is reading too many large requests. Try again shortly.')
      }
    }
  } finally {
    clearTimeout(timer)
    arrivingBytes -= size
  }
  const json: unknown = attempt(() => JSON.parse(new TextDecoder().decode(Buffer.concat(chunks))))
  if (Nesting.exceeds(json, deepest))
    throw new Excess(400, `A request is nested at most ${deepest} levels deep.`)
}
