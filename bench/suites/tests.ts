import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { packageRoot } from '../../cli/stack/package-root.ts'
import type { Suite } from '../report.ts'

/** One `npm test` in this checkout, which is built. It must pass. */
export const run: Suite = async () => {
  const start = performance.now()
  await promisify(execFile)('npm', ['test'], { cwd: packageRoot, maxBuffer: 2 ** 26 })
  return [
    {
      name: 'npm test: contracts, unit and browser tests',
      value: (performance.now() - start) / 1000,
      unit: 's',
    },
  ]
}
