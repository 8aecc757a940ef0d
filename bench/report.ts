/** One measured figure. A figure with no target is context for the others. */
export interface Figure {
  name: string
  value: number
  unit: string
  target?: { atLeast: number } | { atMost: number }
  /** Puts it in the chart. */
  bar?: 'ours' | 'peer'
}

/** A suite starts what it needs, checks every answer, stops what it started, and returns its figures. */
export type Suite = () => Promise<Figure[]>

/** In milliseconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now()
  await work()
  return performance.now() - started
}

export function percentile(samples: readonly number[], fraction: number): number {
  const sorted = samples.toSorted((a, b) => a - b)
  const value = sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))]
  if (value === undefined) throw new Error('There are no samples to take a percentile of.')
  return value
}

export function median(samples: readonly number[]): number {
  return percentile(samples, 0.5)
}

export function isMiss({ value, target }: Figure): boolean {
  if (!target) return false
  return !('atLeast' in target ? value >= target.atLeast : value <= target.atMost)
}

export function rounded(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 })
}

export function line(figure: Figure): string {
  const { name, value, unit, target } = figure
  const goal = !target ? '' : 'atLeast' in target ? `≥ ${target.atLeast}` : `≤ ${target.atMost}`
  const verdict = target ? `${goal.padEnd(10)} ${isMiss(figure) ? 'MISS' : 'met'}` : ''
  return `  ${name.padEnd(62)} ${rounded(value).padStart(9)} ${unit.padEnd(10)} ${verdict}`.trimEnd()
}
