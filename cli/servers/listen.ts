import { once } from 'node:events'
import type { RequestListener } from 'node:http'
import { createBoundedServer } from '../../node-runtime/http/server.ts'
import type { Listening } from '../../server/environment.ts'

/** Longer than the facilitator keeps a request waiting for its block. */
const drainMs = 15_000

/** Gives the function that stops it, which lets running requests finish. `prefix` names the variables to mend. */
export async function listen(
  listener: RequestListener,
  { port, address }: Listening,
  prefix: string,
): Promise<() => Promise<void>> {
  const server = createBoundedServer(listener, 120)
  await once(server.listen(port, address), 'listening').catch((cause: NodeJS.ErrnoException) => {
    throw new Error(
      `Can't listen on port ${port} of ${address} (${cause.code}). Set ${prefix}_PORT or ${prefix}_ADDRESS.`,
      { cause },
    )
  })
  return async () => {
    const timers = [
      setInterval(() => server.closeIdleConnections(), 50),
      setTimeout(() => server.closeAllConnections(), drainMs),
    ]
    await once(server.close(), 'close')
    for (const timer of timers) clearTimeout(timer)
  }
}
