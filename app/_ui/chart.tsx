'use client'

import dynamic from 'next/dynamic'
import { type ReactNode, useCallback, useState } from 'react'

export interface Series {
  label: string
  kind: 'bars' | 'line'
  /** `dollars` are in the asset's smallest unit, and `percent` is a fraction. */
  unit: 'count' | 'dollars' | 'percent' | 'milliseconds'
  step: 'hour' | 'day'
  /** A null value is a gap: nothing was measured then. */
  points: { at: Date; value: number | null }[]
}

const Plot = dynamic(async () => (await import('./plot.tsx')).Plot, { ssr: false })

/** One series over time, in UTC. The chart library is most of a page's weight, so it loads when a chart nears the screen. */
export function Chart(series: Series): ReactNode {
  const [isNear, setNear] = useState(false)
  const watch = useCallback((figure: HTMLElement) => {
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setNear(true),
      { rootMargin: '200px' },
    )
    observer.observe(figure)
    return () => observer.disconnect()
  }, [])
  return (
    <figure ref={watch} aria-label={series.label} className="h-44 min-w-0 text-xs">
      {series.points.some((point) => (series.kind === 'bars' ? point.value : point.value !== null)) ? (
        isNear && <Plot {...series} />
      ) : (
        <p className="grid h-full place-items-center rounded-lg border border-dashed text-[13px] text-muted">
          Nothing to chart yet.
        </p>
      )}
    </figure>
  )
}
