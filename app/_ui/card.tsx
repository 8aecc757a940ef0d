import type { ReactNode } from 'react'

interface Props {
  title: ReactNode
  description?: ReactNode
  action?: ReactNode
  /** No padding, for a table or a list that runs to the edges. */
  flush?: boolean
  children: ReactNode
}

export function Card({ title, description, action, flush, children }: Props): ReactNode {
  return (
    <section className="panel">
      <div className="flex flex-wrap items-start justify-between gap-x-4 gap-y-2 p-4 sm:px-5">
        <div className="min-w-0 flex-1 basis-40 self-center">
          <h2 className="font-semibold text-[15px] tracking-tight">{title}</h2>
          {description && <p className="mt-0.5 text-[13px] text-muted">{description}</p>}
        </div>
        {action && <div className="flex flex-wrap items-center gap-2">{action}</div>}
      </div>
      <div className={flush ? 'border-t' : 'px-4 pb-5 sm:px-5'}>{children}</div>
    </section>
  )
}
