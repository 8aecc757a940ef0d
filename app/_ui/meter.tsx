import { clsx } from 'clsx'
import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'

const fills = { accent: 'bg-accent', good: 'bg-good', warn: 'bg-gold', muted: 'bg-muted', rest: 'bg-edge' }

interface Share {
  label: string
  amount: bigint
  fill: keyof typeof fills
}

/** How a sum of money divides: one bar, and the exact amounts below it. */
export function Meter({ shares }: { shares: Share[] }): ReactNode {
  const total = shares.reduce((sum, share) => sum + share.amount, 0n)
  return (
    <div>
      <div className="flex h-2 gap-0.5 overflow-hidden rounded-full bg-sunken">
        {shares
          .filter((share) => share.amount > 0n)
          .map(({ label, amount, fill }) => (
            <div
              key={label}
              className={clsx('min-w-1', fills[fill])}
              style={{ flex: Number((amount * 1000n) / total) }}
            />
          ))}
      </div>
      <dl className="mt-2.5 flex flex-wrap gap-x-5 gap-y-1 text-[13px]">
        {shares.map(({ label, amount, fill }) => (
          <div key={label} className="flex gap-1.5">
            <dt className="flex items-center gap-1.5 text-muted">
              <span className={clsx('size-2 rounded-full', fills[fill])} />
              {label}
            </dt>
            <dd className="font-medium">{Amount.format(amount)}</dd>
          </div>
        ))}
      </dl>
    </div>
  )
}
