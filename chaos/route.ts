import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Fetch } from '../sdk/client/exchange.ts'
import { guardedPost } from '../sdk/system/guarded-post.ts'
import type { Seller } from './world.ts'

/**
 * A buyer's way to a seller. It does the balancer's work without its two extra sockets, and is harder on
 * replicas: each request goes to the next, so a session changes hands at every call.
 */
export function routeTo({ balancer, ports }: Seller): Fetch {
  const post = guardedPost({ allowLoopback: true })
  let next = 0
  return async (url, init) => {
    const response = await post(url.replace(`:${balancer.port}/`, `:${ports[next++ % ports.length]}/`), init)
    const fate = balancer.fate(init.body)
    if (fate === 'pass') return response
    const body = await text(response.body)
    if (fate === 'drop') throw new Error('the answer was lost')
    await sleep(fate.delayMs, undefined, { signal: init.signal })
    return new Response(body, { status: response.status })
  }
}
