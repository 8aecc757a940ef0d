import { clsx } from 'clsx'
import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import { type Tone, tones } from './badge.tsx'

const icons = { neutral: Info, accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert }

interface Props {
  tone?: Tone
  title?: string
  action?: ReactNode
  children: ReactNode
}

/** A failure's notice says what happened, whether money moved, and what to do next. */
export function Notice({ tone = 'neutral', title, action, children }: Props): ReactNode {
  const Icon = icons[tone]
  return (
    <div
      role={tone === 'bad' ? 'alert' : 'status'}
      className={clsx('flex gap-2.5 rounded-lg p-3', tones[tone])}
    >
      <Icon className="mt-0.5 size-4 shrink-0" />
      <div className="min-w-0 flex-1">
        {title && <p className="font-medium">{title}</p>}
        <div className="text-[13px] text-ink/85 leading-5">{children}</div>
        {action && <div className="mt-2 flex flex-wrap gap-2 text-ink">{action}</div>}
      </div>
    </div>
  )
}
