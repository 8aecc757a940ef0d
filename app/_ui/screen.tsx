import type { ReactNode } from 'react'

interface Props {
  title: ReactNode
  description?: ReactNode
  /** Stands before the title. */
  icon?: ReactNode
  action?: ReactNode
  children: ReactNode
}

/** A page's heading, with its sections stacked below. */
export function Screen({ title, description, icon, action, children }: Props): ReactNode {
  return (
    <div className="flex flex-col gap-4">
      <div className="mb-2 flex flex-wrap items-start justify-between gap-4">
        <div className="flex min-w-0 flex-1 basis-80 gap-4">
          {icon}
          <div className="min-w-0">
            <h1 className="line-clamp-2 font-semibold text-2xl tracking-tight">{title}</h1>
            {description && <div className="mt-1 max-w-2xl text-[15px] text-muted">{description}</div>}
          </div>
        </div>
        {action && <div className="flex flex-wrap gap-2">{action}</div>}
      </div>
      {children}
    </div>
  )
}
