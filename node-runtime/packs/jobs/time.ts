import { CronExpressionParser } from 'cron-parser'
import { DateTime, Info } from 'luxon'

function checkZone(zone: string): string {
  if (!Info.isValidIANAZone(zone))
    throw new Error(`"${zone}" is not a time zone; use a name like Europe/Paris`)
  return zone
}

function read(time: string | undefined, zone: string): DateTime {
  if (time === undefined) return DateTime.now().startOf('second')
  const read = DateTime.fromISO(time.trim().replace(' ', 'T'), { zone: checkZone(zone) })
  if (!read.isValid) throw new Error(`"${time}" is not an ISO 8601 time, such as 2030-06-01T09:30`)
  return read
}

function write(time: DateTime, zone: string): string {
  return time.setZone(checkZone(zone)).toFormat("yyyy-MM-dd'T'HH:mm:ssZZ cccc", { locale: 'en' })
}

export function convertTime({ time, from, to }: { time?: string; from: string; to: string }): string {
  return write(read(time, from), to)
}

export function cronRuns(args: { expression: string; zone: string; after?: string; count: number }): string {
  const { expression, zone, after, count } = args
  return CronExpressionParser.parse(expression.trim(), {
    tz: checkZone(zone),
    currentDate: read(after, zone).toJSDate(),
  })
    .take(count)
    .map((run) => write(DateTime.fromJSDate(run.toDate()), zone))
    .join('\n')
}
