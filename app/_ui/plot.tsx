import type { ReactNode } from 'react'
import { Area, Bar, CartesianGrid, ComposedChart, Tooltip, XAxis, YAxis } from 'recharts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Series } from './chart.tsx'
import { count, milliseconds, percent } from './figures.ts'

const printers: Record<Series['unit'], (value: number) => string> = {
  count,
  percent,
  milliseconds: (value) => (value === 0 ? '0' : milliseconds(value)),
  dollars: (units) => Amount.format(BigInt(Math.round(units))),
}

const clocks = {
  day: new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' }),
  hour: new Intl.DateTimeFormat('en-GB', {
    weekday: 'short',
    hour: '2-digit',
    minute: '2-digit',
    timeZone: 'UTC',
  }),
}

const accent = 'var(--color-accent)'
const axis = { axisLine: false, tickLine: false, tick: { fill: 'var(--color-muted)' } }

export function Plot({ label, kind, unit, step, points }: Series): ReactNode {
  const print = printers[unit]
  const data = points.map(({ at, value }) => ({ at: at.getTime(), value }))
  const mark = { dataKey: 'value', name: label, fill: accent, isAnimationActive: false }
  return (
    <ComposedChart
      responsive
      title={label}
      data={data}
      width="100%"
      height="100%"
      margin={{ top: 8, right: 8 }}
    >
      <CartesianGrid vertical={false} stroke="var(--color-line)" />
      <XAxis {...axis} dataKey="at" minTickGap={36} tickFormatter={(at: number) => clocks[step].format(at)} />
      <YAxis
        {...axis}
        width="auto"
        tickCount={3}
        tickFormatter={print}
        allowDecimals={unit === 'percent'}
        domain={unit === 'percent' ? [0, 1] : [0, 'auto']}
      />
      <Tooltip
        isAnimationActive={false}
        cursor={{ stroke: 'var(--color-edge)' }}
        formatter={(value) => print(Number(value))}
        labelFormatter={(at) => `${clocks[step].format(Number(at))} UTC`}
        contentStyle={{
          background: 'var(--color-surface)',
          borderColor: 'var(--color-line)',
          borderRadius: 8,
        }}
      />
      {kind === 'bars' ? (
        <Bar {...mark} radius={[3, 3, 0, 0]} maxBarSize={20} />
      ) : (
        <Area {...mark} stroke={accent} strokeWidth={2} fillOpacity={0.08} dot={{ r: 2, fillOpacity: 1 }} />
      )}
    </ComposedChart>
  )
}
