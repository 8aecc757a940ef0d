import { TRPCError } from '@trpc/server'
import { CronExpressionParser } from 'cron-parser'
import * as z from 'zod'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import type { Resources } from '../context.ts'
import { badRequest } from './bad-request.ts'
import { startRun, unfinished } from './runs.ts'
import { longestInput } from './spec.ts'

export const schedule = z.object({
  cron: z.string().trim().max(200),
  zone: z.string().trim().max(64),
  input: z.string().max(longestInput),
})

export type Schedule = z.output<typeof schedule>

export function nextTime({ cron, zone }: Schedule): Date {
  if (!attempt(() => new Intl.DateTimeFormat('en', { timeZone: zone })))
    throw badRequest('That is not a time zone. Write one such as Europe/Paris or UTC.')
  if (cron.split(/\s+/).length !== 5)
    throw badRequest(
      'Write five fields, for minute, hour, day, month and weekday, such as "0 9 * * MON-FRI".',
    )
  try {
    return CronExpressionParser.parse(cron, { tz: zone, hashSeed: cron }).next().toDate()
  } catch (error) {
    throw badRequest(`That is not a schedule: ${(error as Error).message}.`)
  }
}

/**
 * Starts the runs that are due. Times missed while no worker was up give one run between them, and a time is
 * skipped while the last scheduled run has not ended.
 */
export async function startScheduled(resources: Resources): Promise<void> {
  const { db } = resources
  const due = await db.agent.findMany({ where: { nextRunAt: { lte: new Date() } }, take: 100 })
  for (const agent of due) {
    const { id, nextRunAt } = agent
    const saved = schedule.parse(JSON.parse(agent.schedule ?? ''))
    if (!(await db.agentRun.count({ where: { agentId: id, trigger: 'schedule', ...unfinished } }))) {
      // The key makes one run of it, however many workers get here, and even if this one dies before the update.
      const idempotencyKey = `schedule ${nextRunAt?.toISOString()}`
      await startRun(resources, agent, { trigger: 'schedule', input: saved.input, idempotencyKey }).catch(
        (error: unknown) => {
          if (!(error instanceof TRPCError)) throw error
        },
      )
    }
    await db.agent.updateMany({
      where: { id, nextRunAt },
      data: { nextRunAt: attempt(() => nextTime(saved)) ?? null },
    })
  }
}
