import * as z from 'zod'
import type { Journal, Json } from './journal.ts'

const format = 1

/** The rows of one kind in a journal. */
export interface Table<Row> {
  get(id: string | bigint): Promise<Row | undefined>
  all(): Promise<Row[]>
  /** As a journal's `update`: return the same row to leave it, and `undefined` to delete it. */
  update(id: string | bigint, change: (row: Row | undefined) => Row | undefined): Promise<Row | undefined>
  /** Changes a row that exists and for which `change` has fields. Resolves to the row only if it did. */
  amend(id: string | bigint, change: (row: Row) => Partial<Row> | undefined): Promise<Row | undefined>
}

export function table<Row extends object>(
  journal: Journal,
  prefix: string,
  schema: z.ZodType<Row>,
): Table<Row> {
  const decoded = new WeakMap<object, Row>()

  function decode(value: Json): Row {
    const stored = value as { format: number }
    let row = decoded.get(stored)
    if (row) return row
    if (stored.format > format) {
      throw new Error(`The journal has an entry of format ${stored.format}. Update Farebox to read it.`)
    }
    row = schema.parse(stored)
    decoded.set(stored, row)
    return row
  }

  const update: Table<Row>['update'] = async (id, change) => {
    let row: Row | undefined
    await journal.update(prefix + id, (value) => {
      const before = value === undefined ? undefined : decode(value)
      row = change(before)
      if (row === before) return value
      return row && { format, ...(z.encode(schema, row) as Record<string, Json>) }
    })
    return row
  }

  return {
    async get(id) {
      const value = await journal.get(prefix + id)
      return value === undefined ? undefined : decode(value)
    },
    all: async () => (await journal.list(prefix)).map(([, value]) => decode(value)),
    update,
    async amend(id, change) {
      let fields: Partial<Row> | undefined
      const row = await update(id, (before) => {
        fields = before && change(before)
        return before && fields ? { ...before, ...fields } : before
      })
      return fields && row
    },
  }
}
