import { once } from 'node:events'
import { setFlagsFromString } from 'node:v8'
import { collectDefaultMetrics } from 'prom-client'
import { type ListenOptions, startNode } from './listen.ts'
import { createLogger } from './log.ts'
import type { NodeOptions } from './options.ts'

/** Runs a node as this process's one job. It drains on SIGINT or SIGTERM, and rejects if its store breaks. */
export async function runUntilSignal(
  options: NodeOptions & ListenOptions,
  onListening?: () => void,
): Promise<void> {
  // V8 would let the heap grow to four times what is in use.
  setFlagsFromString('--heap-growing-percent=50')
  const log = options.log ?? createLogger()
  const node = await startNode({ ...options, log })
  collectDefaultMetrics({ register: node.metrics, eventLoopMonitoringPrecision: 100 })
  log.info({ url: node.url, services: options.services.map(({ id }) => `${id}`) }, 'node is listening')
  onListening?.()
  // Stays on after the first signal, as a terminal and a supervisor may each send one.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {})
  const cause = await Promise.race([node.broken, once(process, 'SIGINT'), once(process, 'SIGTERM')])
  log.info('node is draining')
  await node.close()
  if (cause instanceof Error) throw cause
  log.info('node has stopped; start it again before its open sessions expire, or their vouchers are lost')
}
