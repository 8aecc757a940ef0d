import type { ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { SlowLane } from '../../sdk/system/slow-lane.ts'

/** Buyers count as present for this long after a call was paid for. */
const presenceMs = 1000
/** Node accepts one connection a turn of its loop. With more senders than this, a new buyer would wait long to get in. */
const crowd = 128

// One for the process, as its nodes share one event loop.
const lane = new SlowLane(1000)
let paidAt = Number.NEGATIVE_INFINITY
let connections = 0

export function noteConnection(socket: Socket): void {
  connections++
  socket.once('close', () => connections--)
}

export function notePayment(): void {
  paidAt = performance.now()
}

/** Writes an answer that earned nothing: at once, unless there are many such and buyers may want the time. */
export function afterBuyers(response: ServerResponse, write: () => void): void {
  const now = performance.now()
  const wait = now - paidAt < presenceMs || connections > crowd ? lane.wait(now) : 0
  if (wait === 0) return void write()
  // It has no socket yet when its sender pipelines, and so would not be slowed by waiting.
  if (!response.socket && !response.headersSent) response.setHeader('connection', 'close')
  setTimeout(write, wait)
}
