import { median } from './report.ts'

/** Makes one call of `echo`, and resolves to its MCP result. */
export type Echo = (text: string) => Promise<{ content: readonly object[] }>

export interface RoundTrips {
  /** The median of the rounds. */
  perSecond: number
  latenciesMs: number[]
}

const rounds = 5

/** Times callers one call at a time, in interleaved rounds after one to warm up, and checks every answer. */
export async function timeEchoes<Name extends string>(
  callers: Record<Name, [echo: Echo, callsEachRound: number]>,
  padding = '',
): Promise<Record<Name, RoundTrips>> {
  const entries = Object.entries<[Echo, number]>(callers).map(([name, [echo, calls]]) => ({
    name,
    echo,
    calls,
    rates: [] as number[],
    latenciesMs: [] as number[],
  }))
  for (let round = 0; round <= rounds; round++) {
    for (const { name, echo, calls, rates, latenciesMs } of entries) {
      const roundStart = performance.now()
      for (let call = 0; call < calls; call++) {
        const text = `call ${round} ${call}${padding}`
        const start = performance.now()
        const [first = {}] = (await echo(text)).content
        if (round > 0) latenciesMs.push(performance.now() - start)
        if (!('text' in first) || first.text !== text)
          throw new Error(`${name} answered ${JSON.stringify(first).slice(0, 300)}`)
      }
      if (round > 0) rates.push((calls * 1000) / (performance.now() - roundStart))
    }
  }
  const results = entries.map(({ name, rates, latenciesMs }) => [
    name,
    { perSecond: median(rates), latenciesMs },
  ])
  return Object.fromEntries(results) as Record<Name, RoundTrips>
}
