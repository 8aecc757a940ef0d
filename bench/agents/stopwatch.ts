import { setTimeout as sleep } from 'node:timers/promises'

/**
 * Times the gap from one call's end to the start of its run's next, at the seller's tool. All of that is
 * Farebox's: the node's gate and store, the worker's journal, step log and limits, and the planner.
 */
export interface Stopwatch {
  /** By run, in the order of its steps. */
  gaps: Map<string, number[]>
  work(run: string): Promise<void>
  /** A model's own time, which is left out of the gap. */
  think(run: string): Promise<void>
}

/** Lets everyone go once `count` have come, and tells each its place. */
function barrier(count: number): () => Promise<number> {
  const waiting: (() => void)[] = []
  return () =>
    new Promise((resolve) => {
      const place = waiting.length
      if (waiting.push(() => resolve(place)) === count) for (const release of waiting) release()
    })
}

/**
 * `steps` has each run's length. First calls wait for one another, and so do last ones, so that every gap is
 * taken with all the runs under way, evenly spread.
 */
export function stopwatch(steps: Map<string, number>, workMs: number): Stopwatch {
  const gaps = new Map([...steps.keys()].map((run) => [run, [] as number[]]))
  const ended = new Map<string, number>()
  const [start, finish] = [barrier(steps.size), barrier(steps.size)]
  return {
    gaps,
    async think(run) {
      const [before, began] = [ended.get(run), performance.now()]
      if (!before || !workMs) return
      await sleep(workMs)
      ended.set(run, before + performance.now() - began)
    },
    async work(run) {
      const before = ended.get(run)
      if (!before) await sleep((workMs * (await start())) / steps.size)
      else if (gaps.get(run)?.push(performance.now() - before) === (steps.get(run) ?? 0) - 1) {
        ended.delete(run)
        return void (await finish())
      } else if (workMs) await sleep(workMs)
      ended.set(run, performance.now())
    },
  }
}
