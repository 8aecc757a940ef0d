import type { Transaction } from '../database.ts'
import type { Event } from './events.ts'

export async function applyAccounts(db: Transaction, events: Event[]): Promise<void> {
  await db.account.createMany({
    data: events.flatMap(({ eventName, args, block }) =>
      eventName === 'AccountCreated'
        ? [{ address: args.account, owner: args.owner, createdBlock: block }]
        : [],
    ),
  })
  await db.sessionKey.createMany({
    data: events.flatMap(({ eventName, args, block, at }) =>
      eventName === 'KeyGranted'
        ? [{ account: args.account, key: args.key, grantedAt: at, grantedBlock: block }]
        : [],
    ),
    // New limits for a key are granted again.
    skipDuplicates: true,
  })
}

export async function undoAccounts(db: Transaction, after: bigint): Promise<void> {
  await db.account.deleteMany({ where: { createdBlock: { gt: after } } })
  await db.sessionKey.deleteMany({ where: { grantedBlock: { gt: after } } })
}
