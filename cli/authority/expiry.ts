import * as z from 'zod'

const units: [RegExp, number][] = [
  [/^(?:s|secs?|seconds?)$/, 1000],
  [/^(?:m|mins?|minutes?)$/, 60_000],
  [/^(?:h|hrs?|hours?)$/, 3_600_000],
  [/^(?:d|days?)$/, 86_400_000],
  [/^(?:w|weeks?)$/, 7 * 86_400_000],
  [/^(?:y|years?)$/, 365 * 86_400_000],
]

const instant = z.union([
  z.iso.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
])

/** Unix milliseconds from a duration such as `12h`, a date (its start, in UTC), or a time with its zone. */
export function parseExpiry(given: string, now: number): number {
  const text = given.trim()
  const [, amount, unit = ''] = /^(\d+(?:\.\d{1,2})?) *([A-Za-z]+)$/.exec(text) ?? []
  // A capital M is as likely to mean months as minutes.
  const [, length] = (unit !== 'M' && units.find(([name]) => name.test(unit.toLowerCase()))) || []
  if (length) return now + Math.round(Number(amount) * length)
  const iso = text.replace(' ', 'T')
  if (instant.safeParse(iso).success) return Date.parse(iso)
  throw new Error(
    `"${text}" is not an expiry. Write a duration (30m, 12h, 7d), a date (2030-01-31), or a time with its zone (2030-01-31T18:00Z).`,
  )
}
