import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { openSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'

test.runIf(process.platform === 'linux')(
  'a log on a full disk neither ends nor hangs its process',
  async () => {
    const script = `
    const log = (await import('${new URL('log.ts', import.meta.url)}')).createLogger()
    log.info('one')
    setTimeout(() => { log.info('two'); setTimeout(() => process.exit(7), 50) }, 50)`
    const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '--eval', script], {
      stdio: ['ignore', openSync('/dev/full', 'w'), 'inherit'],
    })
    onTestFinished(() => void child.kill('SIGKILL'))
    expect(await once(child, 'exit')).toEqual([7, null])
  },
)
