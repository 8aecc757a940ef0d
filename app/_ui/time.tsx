import type { ReactNode } from 'react'

const relative = new Intl.RelativeTimeFormat('en', { numeric: 'always' })

const units = [
  ['year', 365 * 86_400],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const

function fromNow(date: Date): string {
  const seconds = (date.getTime() - Date.now()) / 1000
  const [unit, length] = units.find(([, length]) => Math.abs(seconds) >= length) ?? []
  return unit ? relative.format(Math.round(seconds / length), unit) : 'just now'
}

/** "3 hours ago" or "in 2 days", with the exact time on hover. */
export function Time({ value }: { value: Date }): ReactNode {
  // A contract says "never" with its largest number, which may be past the last date that JavaScript has.
  if (!(value.getUTCFullYear() <= 9999)) return 'never'
  return (
    <time dateTime={value.toISOString()} title={value.toUTCString()} suppressHydrationWarning>
      {fromNow(value)}
    </time>
  )
}
