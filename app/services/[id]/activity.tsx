import type { ReactNode } from 'react'
import type { ServicePage } from '../../../server/catalogue/service.ts'
import { Card } from '../../_ui/card.tsx'
import { Chart } from '../../_ui/chart.tsx'

export function Activity({ service: { days, hours } }: { service: ServicePage }): ReactNode {
  const probed = (figure: 'uptime' | 'latencyMs'): { at: Date; value: number | null }[] =>
    hours.map((row) => ({ at: row.hour, value: row[figure] }))
  return (
    <div className="grid grid-cols-1 gap-4 md:grid-cols-3">
      <Card title="Calls" description="Settled, over 30 days">
        <Chart
          label="Calls"
          kind="bars"
          unit="count"
          step="day"
          points={days.map(({ day, calls }) => ({ at: day, value: Number(calls) }))}
        />
      </Card>
      <Card title="Uptime" description="Probes answered, over 48 hours">
        <Chart label="Uptime" kind="line" unit="percent" step="hour" points={probed('uptime')} />
      </Card>
      <Card title="Latency" description="Of those probes">
        <Chart label="Latency" kind="line" unit="milliseconds" step="hour" points={probed('latencyMs')} />
      </Card>
    </div>
  )
}
