import { execFileSync } from 'node:child_process'
import { mkdtemp } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { packageRoot } from '../../cli/stack/package-root.ts'
import { timeNpmStart } from '../npm-start.ts'
import type { Suite } from '../report.ts'

/** One `npm start` in a clone of HEAD. npm's cache starts empty, so every package comes from the registry. */
export const run: Suite = async () => {
  const folder = await mkdtemp(join(tmpdir(), 'farebox-bench-'))
  try {
    const clone = join(folder, 'farebox')
    execFileSync('git', ['clone', '--quiet', packageRoot, clone])
    const { seconds } = await timeNpmStart({ cwd: clone, env: { npm_config_cache: join(folder, 'cache') } })
    return [
      { name: 'npm start, fresh clone, empty npm cache', value: seconds, unit: 's', target: { atMost: 180 } },
    ]
  } finally {
    // Node's own `rm` takes twenty seconds over so many files.
    execFileSync('rm', ['-rf', folder])
  }
}
