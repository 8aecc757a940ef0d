import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { temporaryHome } from '../../test/buyer.ts'
import { createLogger } from '../log.ts'
import { ToolError } from '../tools/tool.ts'
import { moduleUpstream } from './module.ts'

function open(source: string) {
  const path = join(temporaryHome(), 'my tools.mjs')
  writeFileSync(path, source)
  const upstream = moduleUpstream(path, createLogger('silent'))
  onTestFinished(() => upstream.close())
  return upstream
}

test("a refusal from another copy of the package is the buyer's to see, and a bug keeps its stack", async () => {
  const upstream = open(`
    import { ToolError } from '${new URL('../tools/tool.ts?another-copy', import.meta.url)}'
    export default [
      { definition: { name: 'refuse' }, call() { throw new ToolError('not today') } },
      { definition: { name: 'break' }, call() { throw new Error('a bug') } },
    ]`)
  await upstream.ready
  const context = { signal: new AbortController().signal, progress() {} }
  const [refusal, bug] = await Promise.all(
    upstream.tools.map((tool) => Promise.resolve(tool.call({}, context)).catch((error) => error)),
  )
  expect(refusal.constructor).not.toBe(ToolError)
  expect([refusal instanceof ToolError, bug instanceof ToolError]).toEqual([true, false])
  expect(bug.stack).toMatch(/my(?: |%20)tools\.mjs/)
})

test('a module that exports no tools says what it should export', async () => {
  await expect(open('export default {}').ready).rejects.toThrow('must export an array of tools')
})
