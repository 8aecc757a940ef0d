import type { ServerResponse } from 'node:http'
import { SlowLane } from '../../sdk/system/slow-lane.ts'

/** Buyers count as present for this long after a call was paid for. */
const presenceMs = 1000

// One for the process, as its nodes share one event loop.
const lane = new SlowLane(1000)
let paidAt = Number.NEGATIVE_INFINITY

export function notePayment(): void {
  paidAt = performance.now()
}

/** Writes an answer that earned nothing: at once, unless there are many such and buyers want the time. */
export function afterBuyers(response: ServerResponse, write: () => void): void {
  const now = performance.now()
  const wait = now - paidAt < presenceMs ? lane.wait(now) : 0
  if (wait === 0) return void write()
  // It has no socket yet when its sender pipelines, and so would not be slowed by waiting.
  if (!response.socket && !response.headersSent) response.setHeader('connection', 'close')
  setTimeout(write, wait)
}
