import { median } from './report.ts'

/** Makes one call of `echo`, and resolves to its MCP result. */
export type Echo = (text: string) => Promise<{ content: readonly object[] }>

/** Medians over the rounds. */
export interface RoundTrips {
  perSecond: number
  p50Ms: number
  /** Of this process, for each call. */
  cpuMs: number
}

interface Plan {
  /** Goes into each call's text. */
  padding?: string
  rounds?: number
  /** How many calls are under way at a time. */
  atOnce?: number
}

/** Times callers in interleaved rounds, after one to warm up, and checks every answer. */
export async function timeEchoes<Name extends string>(
  callers: Record<Name, [echo: Echo, callsEachRound: number]>,
  { rounds = 5, ...plan }: Plan = {},
): Promise<Record<Name, RoundTrips>> {
  const entries = Object.entries<[Echo, number]>(callers).map(([name, [echo, calls]]) => ({
    name,
    echo,
    calls,
    results: [] as RoundTrips[],
  }))
  for (let round = 0; round <= rounds; round++) {
    for (const { name, echo, calls, results } of entries) {
      const result = await timeRound(`${name} ${round}`, echo, calls, plan)
      if (round > 0) results.push(result)
    }
  }
  const medians = entries.map(({ name, results }) => {
    const of = (key: keyof RoundTrips): number => median(results.map((result) => result[key]))
    return [name, { perSecond: of('perSecond'), p50Ms: of('p50Ms'), cpuMs: of('cpuMs') }]
  })
  return Object.fromEntries(medians)
}

async function timeRound(
  label: string,
  echo: Echo,
  calls: number,
  { padding = '', atOnce = 1 }: Plan,
): Promise<RoundTrips> {
  const latenciesMs: number[] = []
  let made = 0
  async function lane(): Promise<void> {
    while (made < calls) {
      const text = `${label} ${made++}${padding}`
      const sent = performance.now()
      const [first = {}] = (await echo(text)).content
      latenciesMs.push(performance.now() - sent)
      if (!('text' in first) || first.text !== text)
        throw new Error(`${label} was answered with ${JSON.stringify(first).slice(0, 300)}`)
    }
  }
  const [start, before] = [performance.now(), process.cpuUsage()]
  await Promise.all(Array.from({ length: atOnce }, lane))
  const { user, system } = process.cpuUsage(before)
  return {
    perSecond: (calls * 1000) / (performance.now() - start),
    p50Ms: median(latenciesMs),
    cpuMs: (user + system) / 1000 / calls,
  }
}
