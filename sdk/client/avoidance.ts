import { CallError } from './call-error.ts'
import type { Ledger } from './ledger.ts'
import { day, minute } from './timing.ts'

/** How long a first offence is remembered. An honest node can fall silent, but it never cheats. */
const sentences = { silence: minute, cheating: 60 * minute }

export type Offence = keyof typeof sentences

/** Keeps new money from a service, four times as long for each offence in a week, and a day at most. */
export async function avoid(
  ledger: Ledger,
  serviceId: bigint,
  offence: Offence,
  reason: string,
): Promise<void> {
  await ledger.avoided.update(serviceId, (before) => {
    const now = Date.now()
    const earlier = before && before.until > now - 7 * day ? before.strikes : 0
    // Calls that fail together are one offence.
    const strikes = before && before.until > now ? earlier : earlier + 1
    const until = now + Math.min(day, sentences[offence] * 4 ** (strikes - 1))
    return before && before.until > until ? before : { serviceId, strikes, until, reason }
  })
}

export const unanswered = 'it left a paid call unanswered'

/** For a service that has now answered that call. */
export async function forgiveSilence(ledger: Ledger, serviceId: bigint): Promise<void> {
  await ledger.avoided.amend(serviceId, ({ reason }) =>
    reason === unanswered ? { until: Date.now() } : undefined,
  )
}

export async function assertNotAvoided(ledger: Ledger, serviceId: bigint): Promise<void> {
  const avoidance = await ledger.avoided.get(serviceId)
  if (!avoidance || avoidance.until <= Date.now()) return
  throw new CallError(
    'avoided',
    `Service ${serviceId} is avoided until ${new Date(avoidance.until).toISOString()}, because ` +
      `${avoidance.reason}. Nothing was charged. Use another service.`,
  )
}
