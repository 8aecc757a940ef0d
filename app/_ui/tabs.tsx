'use client'

import { Tabs as Primitive } from 'radix-ui'
import type { ReactNode } from 'react'

/** Panels by their titles, in order. The first is shown to begin with. */
export function Tabs({ label, panels }: { label: string; panels: Record<string, ReactNode> }): ReactNode {
  const titles = Object.keys(panels)
  return (
    <Primitive.Root defaultValue="0" className="min-w-0">
      <Primitive.List
        aria-label={label}
        className="mb-3 flex w-fit max-w-full flex-wrap rounded-lg bg-sunken p-0.5"
      >
        {titles.map((title, index) => (
          <Primitive.Trigger
            key={title}
            value={String(index)}
            className="h-7 rounded-md px-2 font-medium text-muted text-xs sm:px-2.5 sm:text-[13px] hover:text-ink aria-selected:bg-surface aria-selected:text-ink aria-selected:ring-1 aria-selected:ring-edge"
          >
            {title}
          </Primitive.Trigger>
        ))}
      </Primitive.List>
      {titles.map((title, index) => (
        <Primitive.Content key={title} value={String(index)} className="rounded-lg">
          {panels[title]}
        </Primitive.Content>
      ))}
    </Primitive.Root>
  )
}
