import { stringify, zeroHash } from 'viem'
import type { Transaction } from '../database.ts'
import type { Event } from './events.ts'
import { noteDelegationUses, tally } from './totals.ts'

/** Stores the sessions and till payments of the blocks above `after`. Returns the services whose totals changed. */
export async function applySessions(db: Transaction, events: Event[], after: bigint): Promise<bigint[]> {
  const opened: object[] = []
  const closed: object[] = []
  const rated: object[] = []
  const forwarded: object[] = []
  for (const event of events) {
    const { block, at, txHash } = event
    if (event.eventName === 'SessionOpened') {
      const { sessionId, session } = event.args
      const delegationId = session.delegationId === zeroHash ? null : session.delegationId
      const expiresAt = new Date(session.expiresAt * 1000)
      opened.push({ ...session, sessionId, delegationId, expiresAt, block, at, txHash })
    } else if (event.eventName === 'SessionSettled') {
      closed.push({ ...event.args, status: 'settled', block, at, txHash })
    } else if (event.eventName === 'SessionReclaimed') {
      const nothing = { amount: 0, protocolFee: 0, delegatorShare: 0 }
      closed.push({ ...event.args, ...nothing, status: 'reclaimed', block, at, txHash })
    } else if (event.eventName === 'Rated') {
      rated.push({ ...event.args, block })
    } else if (event.eventName === 'TillForwarded') {
      const unknown = event.args.serviceId === 0n && { serviceId: null, payer: null }
      forwarded.push({ ...event.args, ...unknown, block, logIndex: event.logIndex, at, txHash })
    }
  }
  await db.$executeRaw`
    INSERT INTO "Session" (id, "serviceId", operator, client, signer, asset, price, deposit, "delegationId",
      "expiresAt", "openedBlock", "openedAt", "openedTx")
    SELECT * FROM json_to_recordset(${stringify(opened)}::json) AS e("sessionId" bigint, "serviceId" bigint,
      operator text, client text, signer text, asset text, price numeric, deposit numeric, "delegationId" text,
      "expiresAt" timestamp, block bigint, at timestamp, "txHash" text)`
  await db.$executeRaw`
    UPDATE "Session" SET status = e.status, spent = amount, "protocolFee" = e."protocolFee",
      "delegatorFee" = "delegatorShare", "closedBlock" = block, "closedAt" = at, "closedTx" = "txHash"
    FROM json_to_recordset(${stringify(closed)}::json) AS e("sessionId" bigint, status "SessionStatus",
      amount numeric, "protocolFee" numeric, "delegatorShare" numeric, block bigint, at timestamp, "txHash" text)
    WHERE id = "sessionId"`
  await db.$executeRaw`
    UPDATE "Session" SET score = e.score, "ratedBlock" = block
    FROM json_to_recordset(${stringify(rated)}::json) AS e("sessionId" bigint, score int, block bigint)
    WHERE id = "sessionId"`
  await db.$executeRaw`
    INSERT INTO "TillPayment" (block, "logIndex", operator, "serviceId", payer, asset, amount, "protocolFee",
      "delegatorFee", at, "txHash")
    SELECT * FROM json_to_recordset(${stringify(forwarded)}::json) AS e(block bigint, "logIndex" int, operator text,
      "serviceId" bigint, payer text, asset text, amount numeric, "protocolFee" numeric, "delegatorShare" numeric,
      at timestamp, "txHash" text)`
  await noteDelegationUses(db, after)
  return tally(db, after, 1)
}

/** Forgets what the blocks above `after` did to sessions and tills. Returns the services whose totals changed. */
export async function undoSessions(db: Transaction, after: bigint): Promise<bigint[]> {
  const changed = await tally(db, after, -1)
  await db.delegationUse.deleteMany({ where: { firstBlock: { gt: after } } })
  await db.gasTotal.deleteMany({ where: { block: { gt: after } } })
  await db.tillPayment.deleteMany({ where: { block: { gt: after } } })
  await db.session.deleteMany({ where: { openedBlock: { gt: after } } })
  await db.session.updateMany({
    where: { ratedBlock: { gt: after } },
    data: { score: null, ratedBlock: null },
  })
  await db.session.updateMany({
    where: { closedBlock: { gt: after } },
    data: {
      status: 'open',
      spent: 0,
      protocolFee: 0,
      delegatorFee: 0,
      closedAt: null,
      closedBlock: null,
      closedTx: null,
    },
  })
  return changed
}
