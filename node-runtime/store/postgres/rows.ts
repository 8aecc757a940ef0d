import type * as Sender from '../../../sdk/chain/Sender.ts'
import { decodeReservation, encodeReservation } from '../embedded-reservations.ts'
import type { Reservation } from '../reservations.ts'
import { decodeRecord, encodeProgress, encodeTerms } from '../stored-record.ts'
import { isHeld, loanOf, type SessionRecord } from '../voucher-store.ts'
import type { Row } from './shared-turns.ts'

/** How one kind of record is kept in `records`. */
export interface Kind<Value> {
  /** What its keys start with. */
  prefix: `${string}/`
  encode(value: Value, before?: Value): Omit<Row, 'key'>
  decode(text: string): Value
}

export const sessionRows: Kind<SessionRecord> = {
  prefix: 'session/',
  encode(record, before) {
    const loan = loanOf(record)
    return {
      record: JSON.stringify([encodeTerms(record.session), encodeProgress(record)]),
      payer: loan > 0n ? record.session.client : undefined,
      loan: loan > 0n ? `${loan}` : undefined,
      owed: isHeld(record) ? `${record.served}` : undefined,
      isNews:
        before?.state !== record.state ||
        before.closeWhenIdle !== record.closeWhenIdle ||
        before.askedBy !== record.askedBy ||
        before.session.expiresAt !== record.session.expiresAt,
    }
  },
  decode(text) {
    const [session, progress] = JSON.parse(text)
    return decodeRecord(session, progress)
  },
}

export const reservationRows: Kind<Reservation> = {
  prefix: 'x402/',
  encode: (record) => ({ record: JSON.stringify(encodeReservation(record)), dueAt: record.dueAt }),
  decode: (text) => decodeReservation(JSON.parse(text)),
}

export const transactionRows: Kind<Sender.Entry> = {
  prefix: 'transaction/',
  encode: (entry) => ({ record: JSON.stringify(entry) }),
  decode: (text) => JSON.parse(text),
}
