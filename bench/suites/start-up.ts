import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { packageRoot } from '../../cli/stack/package-root.ts'
import { timeNpmStart } from '../npm-start.ts'
import type { Suite } from '../report.ts'

const target = { atMost: 10 }

/** `npm start` in this checkout, which is built: one first start, and one on the data that it left. */
export const run: Suite = async () => {
  const data = await mkdtemp(join(tmpdir(), 'farebox-bench-'))
  try {
    const first = await timeNpmStart({ cwd: packageRoot, data })
    const again = await timeNpmStart({ cwd: packageRoot, data, portOffset: first.portOffset })
    return [
      { name: 'npm start, built, empty data folder', value: first.seconds, unit: 's', target },
      { name: 'npm start, built, with its data', value: again.seconds, unit: 's', target },
    ]
  } finally {
    await rm(data, { recursive: true, force: true })
  }
}
