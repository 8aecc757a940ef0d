import type { Hour } from '../../../sdk/protocol/NodeStatus.ts'
import { firstHourKept, type Hours } from '../hours.ts'
import type { Query } from './connection.ts'

/** The sums of all replicas' figures. */
export function postgresHours(query: Query): Hours {
  return {
    async add({ at, served, failed, refused, timed, seconds }) {
      await query(
        `WITH old AS (DELETE FROM hours WHERE at < $7)
         INSERT INTO hours AS h VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (at) DO UPDATE
         SET served = h.served + $2, failed = h.failed + $3, refused = h.refused + $4, timed = h.timed + $5,
           seconds = h.seconds + $6`,
        [at, served, failed, refused, timed, seconds, firstHourKept()],
      )
    },
    list: () => query<Hour>('SELECT * FROM hours WHERE at >= $1 ORDER BY at', [firstHourKept()]),
  }
}
