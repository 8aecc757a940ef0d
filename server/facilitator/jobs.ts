import { randomUUID } from 'node:crypto'
import type { Hex } from 'viem'
import type { Outcome } from '../../sdk/chain/Facilitator.ts'
import type { Database, Prisma } from '../database.ts'
import type { GasCaps } from './caps.ts'
import type { Allowed } from './policy.ts'
import { Refusal } from './refusal.ts'
import type { Simulated } from './simulation.ts'

export type Job = Prisma.RelayJobGetPayload<object>

const dayMs = 86_400_000
const keptDays = 30
/** What is left of a daily cap once the reserve for revoking keys is set aside. */
const unreserved = (cap: bigint): bigint => (cap * 4n) / 5n

export function outcomeOf({ id, status, txHash, reason }: Job): Outcome {
  return { id, status, txHash: (txHash as Hex | null) ?? undefined, reason: reason ?? undefined }
}

/** Counts the gas and stores the job, both or neither. A subject that is already pending costs nothing more. */
export async function admit(
  db: Database,
  caps: GasCaps,
  { subject, payer, endsKey, plan, ...needs }: Allowed & Simulated,
): Promise<Job> {
  // A dear hour on Ethereum must not refuse a single call, such as a revoke. It uses up the day's gas sooner.
  if (needs.gas > caps.perCall) {
    throw new Refusal(
      422,
      `This needs ${needs.gas} gas, and the facilitator pays at most ${caps.perCall} a call.`,
    )
  }
  const gas = needs.gas + needs.dataGas
  const day = Math.floor(Date.now() / dayMs)
  const buckets = [
    { payer, cap: caps.perOwnerDay, whose: `for ${payer}` },
    { payer: '*', cap: caps.perDay, whose: 'for everyone' },
  ]
  return db.$transaction(
    async (tx) => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${subject}))`
      const pending = await tx.relayJob.findFirst({ where: { subject, status: 'pending' } })
      if (pending) return pending
      for (const { payer, cap, whose } of buckets) {
        const used = await tx.relayGas.upsert({
          where: { day_payer: { day, payer } },
          create: { day, payer, gas },
          update: { gas: { increment: gas } },
        })
        if (used.gas > (endsKey ? cap : unreserved(cap))) {
          const next = 'It starts again at midnight UTC, and a wallet with ETH can pay its own.'
          throw new Refusal(429, `Today's sponsored gas ${whose} is used up. ${next}`)
        }
      }
      return tx.relayJob.create({ data: { id: randomUUID(), subject, plan: plan as Prisma.InputJsonObject } })
    },
    { maxWait: 10_000, timeout: 20_000 },
  )
}

/** The first ending stands, when several processes reach one. */
export async function update(db: Database, id: string, change: Omit<Outcome, 'id'>): Promise<Job> {
  await db.relayJob.updateMany({ where: { id, status: 'pending' }, data: change })
  return db.relayJob.findUniqueOrThrow({ where: { id } })
}

export async function forgetOld(db: Database): Promise<void> {
  const before = Date.now() - keptDays * dayMs
  await db.relayJob.deleteMany({
    where: { status: { in: ['confirmed', 'failed'] }, createdAt: { lt: new Date(before) } },
  })
  await db.relayGas.deleteMany({ where: { day: { lt: Math.floor(before / dayMs) } } })
}
