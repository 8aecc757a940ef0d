import { fire, type Shot } from './load.ts'
import { median, percentile } from './report.ts'
import type { ServerProcess } from './server-process.ts'

/** A server and the load for it. */
export interface Contender {
  server: ServerProcess
  /** One round's requests, signed before its clock starts: a list for each connection. */
  lanes(): Shot[][] | Promise<Shot[][]>
  /** As `fire` takes it. */
  spreadMs?: number
}

/** Medians over the rounds. */
export interface Standing {
  perSecond: number
  cpuMicroseconds: number
  p50Ms: number
  p99Ms: number
}

/** Runs the contenders in turn, round after round, so that the machine's moods fall on all alike. */
export async function contest<Name extends string>(
  contenders: Record<Name, Contender>,
  rounds = 5,
): Promise<Record<Name, Standing>> {
  const entries = Object.entries<Contender>(contenders).map(([name, contender]) => ({
    name,
    contender,
    results: [] as Standing[],
  }))
  // Round 0 warms up.
  for (let round = 0; round <= rounds; round++) {
    for (const { contender, results } of entries) {
      const result = await runRound(contender)
      if (round > 0) results.push(result)
    }
  }
  const standings = entries.map(({ name, results }): [string, Standing] => {
    const of = (key: keyof Standing): number => median(results.map((result) => result[key]))
    return [
      name,
      {
        perSecond: of('perSecond'),
        cpuMicroseconds: of('cpuMicroseconds'),
        p50Ms: of('p50Ms'),
        p99Ms: of('p99Ms'),
      },
    ]
  })
  return Object.fromEntries(standings) as Record<Name, Standing>
}

export async function runRound({ server, lanes, spreadMs }: Contender): Promise<Standing> {
  const shots = await lanes()
  const before = await server.usage()
  const { calls, seconds, latenciesMs } = await fire(server.url, shots, spreadMs)
  const after = await server.usage()
  return {
    perSecond: calls / seconds,
    cpuMicroseconds: (after.cpuMicroseconds - before.cpuMicroseconds) / calls,
    p50Ms: median(latenciesMs),
    p99Ms: percentile(latenciesMs, 0.99),
  }
}
