import type { RequestListener } from 'node:http'
import { resources } from '../../server/context.ts'
import { runWorker } from '../../server/worker.ts'
import { withHealth } from './health.ts'
import { listen } from './listen.ts'
import { startUp } from './start-up.ts'

const notFound: RequestListener = (_request, response) => void response.writeHead(404).end()

/** Runs a worker until `signal` aborts. It listens, for health checks alone, when it is given a port. */
export async function runCheckedWorker(signal: AbortSignal): Promise<void> {
  const { env } = resources()
  await startUp(env)
  const stop =
    env.worker &&
    (await listen(withHealth(env, ['database', 'chain', 'index'], notFound), env.worker, 'FAREBOX_WORKER'))
  await runWorker(resources(), signal)
  await stop?.()
}
