import { clsx } from 'clsx'
import type { ReactNode } from 'react'

/** A row of headline figures. */
export function Stats({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="panel overflow-hidden">
      <dl className="-mt-px -ml-px flex flex-wrap">{children}</dl>
    </div>
  )
}

export function Stat({
  label,
  note,
  wide,
  children,
}: {
  label: string
  note?: ReactNode
  /** A row of its own on a phone. */
  wide?: boolean
  children: ReactNode
}): ReactNode {
  return (
    <div className={clsx('min-w-0 flex-1 border-t border-l p-4 sm:px-5', wide ? 'basis-72' : 'basis-36')}>
      <dt className="text-[13px] text-muted">{label}</dt>
      <dd className="mt-1 font-semibold text-xl tracking-tight">{children}</dd>
      {note && <dd className="mt-0.5 text-muted text-xs">{note}</dd>}
    </div>
  )
}
