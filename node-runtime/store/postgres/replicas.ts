import { Allowance } from '../../allowance.ts'
import { StoreError } from '../snapshot.ts'
import type { Replicas } from '../voucher-store.ts'
import { Batches } from './batches.ts'
import type { Postgres } from './connection.ts'
import { sessionRows } from './rows.ts'
import { schemaName } from './schema.ts'
import type { SharedTurns } from './shared-turns.ts'

const channel = `${schemaName}_messages`
/** Well within what a notification can carry. */
const longestMessage = 2000
const messagesPerSecond = 500
/** Long enough for another replica's poll to come round. */
const stepBackMs = 10_000

export function postgresReplicas(postgres: Postgres, turns: SharedTurns): Replicas {
  const { query } = postgres
  const office = turns.grip('settler')
  const allowance = new Allowance(messagesPerSecond, 1000)
  const messages = new Batches<string>(async (texts) => {
    await query(`SELECT pg_notify('${channel}', text) FROM unnest($1::text[]) AS text`, [texts])
    return ''
  })
  let hasHeardAll = false
  let asideUntil = 0

  return {
    async join(operator) {
      const [row] = await query<{ value: string }>(
        `INSERT INTO facts VALUES ('operator', $1)
         ON CONFLICT (name) DO UPDATE SET value = facts.value RETURNING value`,
        [operator],
      )
      if (row?.value === operator) return
      throw new StoreError(
        `The store at ${postgres.name} is operator ${row?.value}'s, but this node's hot key settles for ` +
          `${operator}. Give each operator its own database.`,
      )
    },
    async news() {
      if (Date.now() < asideUntil) return undefined
      // News that was taken and did not arrive is gone, so after any failure the settler starts over.
      const wasWhole = hasHeardAll
      hasHeardAll = false
      const claim = await turns.claim(office)
      if (claim === 'busy') return undefined
      const rows = await query<{ key: string }>(
        'DELETE FROM news WHERE EXISTS (SELECT FROM turns WHERE name = $1 AND token = $2) RETURNING key',
        [office.name, office.token],
      )
      const isWhole = wasWhole && claim === 'kept'
      if (!isWhole) await query("DELETE FROM turns WHERE until < now() - interval '1 day'")
      hasHeardAll = true
      const ids = new Set(rows.map(({ key }) => BigInt(key.slice(sessionRows.prefix.length))))
      return isWhole ? [...ids] : 'all'
    },
    stepBack() {
      asideUntil = Date.now() + stepBackMs
      turns.release(office)
    },
    async lend({ id, client }, amount, { creditPerPayer, creditPerNode }) {
      const values = [sessionRows.prefix + id, client, amount, creditPerPayer, creditPerNode]
      const [row] = await query<{ lent: boolean }>('CALL lend($1, $2, $3, $4, $5, NULL)', values)
      return row?.lent === true
    },
    tell(message) {
      const text = JSON.stringify(message)
      if (text.length > longestMessage || !allowance.has('')) return
      allowance.use('')
      messages.ask(text).catch(() => {})
    },
    listen: (hear) => postgres.listen(channel, (text) => hear(JSON.parse(text))),
  }
}
