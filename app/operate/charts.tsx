import type { ReactNode } from 'react'
import type { Day } from '../../server/catalogue/activity.ts'
import type { Activity } from '../../server/hosting/dashboard/activity.ts'
import { Card } from '../_ui/card.tsx'
import { Chart, type Series } from '../_ui/chart.tsx'
import { count, plural } from '../_ui/figures.ts'

export function Charts({ days, activity }: { days: Day[]; activity: Activity | undefined }): ReactNode {
  const hours = activity?.hours ?? []
  const hourly = (name: 'served' | 'failed' | 'latencyMs'): Pick<Series, 'step' | 'points'> => ({
    step: 'hour',
    points: hours.map((hour) => ({ at: hour.at, value: hour[name] })),
  })
  const total = (name: 'served' | 'failed' | 'refused'): number =>
    hours.reduce((sum, hour) => sum + hour[name], 0)
  const told = (words: string): string =>
    activity?.unsettled === null ? 'Known only to a node that is connected and running' : words
  return (
    <div className="grid grid-cols-1 gap-4 md:grid-cols-2">
      <Card title="Revenue" description="Gross, over 30 days">
        <Chart
          label="Revenue"
          kind="bars"
          unit="dollars"
          step="day"
          points={days.map((row) => ({ at: row.day, value: Number(row.revenue) }))}
        />
      </Card>
      <Card title="Calls" description={told(`${plural(total('served'), 'call')} served in 48 hours`)}>
        <Chart label="Calls" kind="bars" unit="count" {...hourly('served')} />
      </Card>
      <Card
        title="Errors"
        description={told(
          `${count(total('failed'))} failed, free of charge, and ${count(total('refused'))} refused`,
        )}
      >
        <Chart label="Errors" kind="bars" unit="count" {...hourly('failed')} />
      </Card>
      <Card title="Latency" description={told('Mean time inside the node, its upstream included')}>
        <Chart label="Latency" kind="line" unit="milliseconds" {...hourly('latencyMs')} />
      </Card>
    </div>
  )
}
