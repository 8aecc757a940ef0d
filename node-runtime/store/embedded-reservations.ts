import type { Authorization } from '../../sdk/protocol/X402.ts'
import type { Database, Stored } from './database.ts'
import type { Reservation, Reservations, ReservationTurn } from './reservations.ts'
import { Turns } from './turns.ts'

type StoredReservation = Stored<Omit<Reservation, 'authorization'>> & { authorization: Stored<Authorization> }

/** `Reservations` in the node's own folder, for one process. */
export function embeddedReservations(database: Database): Reservations {
  const records = database.table<StoredReservation>('reservations')
  const responses = database.texts('reserved-responses')
  const turns = new Turns<string>()
  /** A table shows a write before it is durable, so until then readers get the record that it replaces. */
  const replaced = new Map<string, Reservation | undefined>()
  let dueAt: Map<string, number> | undefined

  function read(id: string): Reservation | undefined {
    if (replaced.has(id)) return replaced.get(id)
    const stored = records.get(id)
    return stored && decodeReservation(stored)
  }

  function turnOf(id: string): ReservationTurn {
    return {
      get record() {
        return read(id)
      },
      response: async () => responses.get(id),
      async write(record, response) {
        replaced.set(id, read(id))
        // These share one sync and one promise, so waiting for the last is waiting for all.
        if (response) void responses.put(id, response)
        else if (response === null) void responses.remove(id)
        await records.put(id, encodeReservation(record))
        replaced.delete(id)
        dueAt?.set(id, record.dueAt)
      },
      async remove() {
        await Promise.all([records.remove(id), responses.remove(id)])
        dueAt?.delete(id)
      },
    }
  }

  return {
    read: async (id) => read(id),
    turn: (id, work, mostWaiting) => turns.take(id, () => work(turnOf(id)), mostWaiting),
    async due(now) {
      dueAt ??= new Map(Array.from(records.entries(), ([id, record]) => [id, record.dueAt]))
      const ids: string[] = []
      for (const [id, at] of dueAt) if (at <= now) ids.push(id)
      return ids
    },
  }
}

export function encodeReservation(record: Reservation): StoredReservation {
  const { value, validAfter, validBefore } = record.authorization
  const numbers = { value: `${value}`, validAfter: `${validAfter}`, validBefore: `${validBefore}` }
  return {
    ...record,
    serviceId: `${record.serviceId}`,
    authorization: { ...record.authorization, ...numbers },
  }
}

export function decodeReservation(stored: StoredReservation): Reservation {
  const { value, validAfter, validBefore } = stored.authorization
  const numbers = { value: BigInt(value), validAfter: BigInt(validAfter), validBefore: BigInt(validBefore) }
  return {
    ...stored,
    serviceId: BigInt(stored.serviceId),
    authorization: { ...stored.authorization, ...numbers },
  }
}
