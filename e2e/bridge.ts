import { execFile } from 'node:child_process'
import { writeFile } from 'node:fs/promises'
import { promisify } from 'node:util'
import { type APIRequestContext, expect, test } from '@playwright/test'

/** The bridge as a person gets it from the market, with a home of its own among the test's output. */
export async function downloadBridge(request: APIRequestContext) {
  const script = test.info().outputPath('farebox.mjs')
  const response = await request.get('/connect/farebox.mjs')
  await writeFile(script, await response.body())
  const env = { ...process.env, FAREBOX_HOME: test.info().outputPath('home') }
  const run = (...args: string[]) =>
    promisify(execFile)(process.execPath, [script, ...args], { timeout: 150_000, env })
  return {
    run,
    /** Starts `farebox connect`. `approved` resolves once the budget at `link` is. */
    async connect(budget: string) {
      const market = new URL(response.url()).origin
      const approved = run('connect', '--market', market, '--budget', budget, '--no-browser')
      let printed = ''
      approved.child.stdout?.on('data', (text) => (printed += text))
      await expect.poll(() => printed).toContain('Waiting')
      return { link: /http\S+\/connect\?\S+/.exec(printed)?.[0] ?? '', approved }
    },
  }
}
