import type { RequestListener } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import pg from 'pg'
import { sendJson } from '../../node-runtime/http/messages.ts'
import type { Environment } from '../../server/environment.ts'
import { chainOf } from './start-up.ts'

type Part = 'database' | 'chain' | 'index'

const patienceMs = 4000
/** An index that is further behind the chain's head than this is stuck, or still catching up. */
const lagSeconds = 120n

/**
 * Answers `/live` while the process does, and `/ready` with whether these parts work, and passes on the rest.
 * Anyone may ask, so a report gives no reasons and is reused for a second.
 */
export function withHealth(env: Environment, parts: Part[], rest: RequestListener): RequestListener {
  const { client } = chainOf(env)
  const pool = new pg.Pool({ connectionString: env.databaseUrl, connectionTimeoutMillis: patienceMs, max: 1 })
  // An idle connection that breaks is replaced at the next check.
  pool.on('error', () => {})
  const checks: Record<Part, () => Promise<unknown>> = {
    database: () => pool.query('SELECT 1'),
    chain: () => client.getBlock(),
    async index() {
      const { rows } = await pool.query<{ number: string }>('SELECT max(number) AS number FROM "Checkpoint"')
      const blockNumber = BigInt(rows[0]?.number ?? env.deployment.startBlock)
      const [indexed, head] = await Promise.all([client.getBlock({ blockNumber }), client.getBlock()])
      return head.timestamp - indexed.timestamp <= lagSeconds
    },
  }
  async function check(part: Part): Promise<[Part, boolean]> {
    const late = sleep(patienceMs, false, { ref: false })
    return [part, await Promise.race([checks[part]().then(Boolean, () => false), late])]
  }
  const reports = new LRUCache<'report', [Part, boolean][]>({
    max: 1,
    ttl: 1000,
    fetchMethod: () => Promise.all(parts.map(check)),
  })

  return async (request, response) => {
    const [path] = request.url?.split('?') ?? []
    if (path === '/live') return void response.end()
    if (path !== '/ready') return rest(request, response)
    const report = await reports.forceFetch('report')
    sendJson(response, report.every(([, works]) => works) ? 200 : 503, Object.fromEntries(report))
  }
}
