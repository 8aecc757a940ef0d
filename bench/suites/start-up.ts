import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { runUp } from '../../test/stack.ts'
import { median, type Suite } from '../report.ts'

const rounds = 3

/** Seconds from launching the built `farebox up` to its stack.json. */
export const run: Suite = async () => {
  const [fresh, again]: [number[], number[]] = [[], []]
  for (let round = 0; round < rounds; round++) {
    const data = await mkdtemp(join(tmpdir(), 'farebox-bench-'))
    try {
      let portOffset: number | undefined
      for (const samples of [fresh, again]) {
        const start = performance.now()
        const up = await runUp({ data, portOffset })
        samples.push((performance.now() - start) / 1000)
        portOffset = up.portOffset
        await up.stop()
      }
    } finally {
      await rm(data, { recursive: true, force: true })
    }
  }
  return [
    { name: 'farebox up, empty data folder', value: median(fresh), unit: 's', target: { atMost: 10 } },
    { name: 'farebox up, with its data', value: median(again), unit: 's', target: { atMost: 10 } },
  ]
}
