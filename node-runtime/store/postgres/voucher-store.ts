import type { Cursor, VoucherStore } from '../voucher-store.ts'
import type { Postgres } from './connection.ts'
import { postgresReplicas } from './replicas.ts'
import { type Kind, reservationRows, sessionRows, transactionRows } from './rows.ts'
import type { SharedTurns } from './shared-turns.ts'

interface RecordTurn<Value> {
  record: Value | undefined
  response(): Promise<string | undefined>
  write(record: Value, response?: string | null): Promise<void>
  remove(): Promise<void>
}

interface Shelf<Value> {
  read(id: bigint | string): Promise<Value | undefined>
  turn<T>(id: bigint | string, work: (turn: RecordTurn<Value>) => Promise<T>, most?: number): Promise<T>
}

const pageSize = 1000

/** A `VoucherStore` that any number of replicas share. It caches nothing. */
export function postgresVoucherStore(postgres: Postgres, turns: SharedTurns): VoucherStore {
  const { query } = postgres

  function shelf<Value>({ prefix, encode, decode }: Kind<Value>): Shelf<Value> {
    const parse = (text: string): Value | undefined => (text ? decode(text) : undefined)
    return {
      read: (id) => turns.read(prefix + id).then(parse),
      turn(id, work, mostWaiting) {
        const key = prefix + id
        return turns.take(
          key,
          (grip, text) => {
            const turn: RecordTurn<Value> = {
              record: parse(text),
              response: () => turns.response(grip),
              async write(record, response) {
                const keepsResponse = response === undefined
                await turns.write(grip, { key, response, keepsResponse, ...encode(record, turn.record) })
                turn.record = record
              },
              async remove() {
                await turns.write(grip, { key })
                turn.record = undefined
              },
            }
            return work(turn)
          },
          mostWaiting,
        )
      },
    }
  }

  async function* all<Value>({ prefix, decode }: Kind<Value>): AsyncGenerator<Value> {
    for (let after: string | undefined = prefix; after; ) {
      const rows: { key: string; record: string }[] = await query(
        `SELECT key, record FROM records WHERE key > $1 AND key < $2 ORDER BY key LIMIT ${pageSize}`,
        [after, `${prefix}~`],
      )
      for (const { record } of rows) yield decode(record)
      after = rows[pageSize - 1]?.key
    }
  }

  return {
    ...shelf(sessionRows),
    records: () => all(sessionRows),
    async holdings(most) {
      const rows = await query<{ key: string; owed: string; total: string }>(
        `SELECT key, owed, (SELECT sum(owed) FROM records) AS total FROM records WHERE owed IS NOT NULL
         ORDER BY length(key) DESC, key DESC LIMIT $1`,
        [most],
      )
      return {
        unsettled: BigInt(rows[0]?.total ?? 0),
        sessions: rows.map(({ key, owed }) => ({
          id: BigInt(key.slice(sessionRows.prefix.length)),
          served: BigInt(owed),
        })),
      }
    },
    async readCursor() {
      const [row] = await query<{ value: string }>("SELECT value FROM facts WHERE name = 'cursor'")
      return row && (JSON.parse(row.value) as Cursor)
    },
    async writeCursor(cursor) {
      await query(
        "INSERT INTO facts VALUES ('cursor', $1) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        [JSON.stringify(cursor)],
      )
    },
    reservations: {
      ...shelf(reservationRows),
      async due(now) {
        const rows = await query<{ key: string }>('SELECT key FROM records WHERE due_at <= $1', [now])
        return rows.map(({ key }) => key.slice(reservationRows.prefix.length))
      },
    },
    transactions: {
      update: (work) =>
        turns.take('transactions', async (grip) => {
          const { prefix, encode } = transactionRows
          const entries = []
          for await (const entry of all(transactionRows)) entries.push(entry)
          return work({
            entries: entries.sort((a, b) => a.nonce - b.nonce),
            put: (entry) => turns.write(grip, { key: prefix + entry.nonce, ...encode(entry) }),
            remove: (nonce) => turns.write(grip, { key: prefix + nonce }),
          })
        }),
    },
    replicas: postgresReplicas(postgres, turns),
  }
}
