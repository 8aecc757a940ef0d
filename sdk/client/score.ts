/** An answer within this many milliseconds loses no points. */
const prompt = 1000

/**
 * A session's rating, 0 to 100: the share of calls that gave a result, less up to 30% for slowness,
 * which takes 5% for each doubling of the mean latency past a second.
 */
export function score(calls: { results: number; failures: number; latency: number }): number {
  const { results, failures, latency } = calls
  if (results === 0) return 0
  const doublings = Math.log2(Math.max(1, latency / results / prompt))
  return Math.round((100 * results * (1 - Math.min(0.3, doublings * 0.05))) / (results + failures))
}
