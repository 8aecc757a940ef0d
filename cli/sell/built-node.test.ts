import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import { temporaryHome } from '../../test/buyer.ts'
import { startChain } from '../../test/chain.ts'
import { startTestNode } from '../../test/node.ts'
import { isRunning } from '../../test/upstreams/is-running.ts'

const tools = `import { defineTool, ToolError } from 'farebox/node'
import * as z from 'zod'
export default [defineTool({ name: 'refuse', description: '', input: z.object({}), run() { throw new ToolError('not today') } })]`

test('the built node loads a `farebox/node` module, leaves no child when killed, and retires with its vouchers', async () => {
  const chain = await startChain()
  onTestFinished(chain.stop)
  const listed = await startTestNode(chain, { services: [{}, {}] })
  await listed.stop()
  const cwd = temporaryHome()
  mkdirSync(join(cwd, 'node_modules'))
  symlinkSync(resolve('.'), join(cwd, 'node_modules/farebox'))
  symlinkSync(resolve('node_modules/zod'), join(cwd, 'node_modules/zod'))
  const [fragile, own] = listed.services
  const config = {
    deployment: 'deployment.json',
    port: listed.options.port,
    upstreams: {
      fragile: { command: process.execPath, args: [resolve('test/upstreams/fragile-server.mjs')] },
    },
    services: [
      { id: `${fragile.id}`, upstream: 'fragile', tools: ['status', 'crash'] },
      { id: `${own.id}`, tools: 'tools.mjs' },
    ],
  }
  writeFileSync(join(cwd, 'farebox-node.json'), JSON.stringify(config))
  writeFileSync(join(cwd, 'deployment.json'), JSON.stringify(chain.deployment))
  writeFileSync(join(cwd, 'tools.mjs'), tools)
  const [bin, options] = [
    resolve('bin/farebox.js'),
    { cwd, env: { ...process.env, FAREBOX_HOT_KEY: listed.hotKey.key } },
  ]
  const node = spawn(process.execPath, [bin, 'node'], { ...options, stdio: ['ignore', 'pipe', 'inherit'] })
  onTestFinished(() => void node.kill('SIGKILL'))
  let log = ''
  node.stdout.on('data', (chunk) => {
    log += chunk
  })
  await expect.poll(() => log, { timeout: 40_000 }).toContain('node is listening')

  const buyer = await chain.buyer()
  const [first, second] = [
    await chain.session({ buyer, service: fragile }),
    await chain.session({ buyer, service: own }),
  ]
  const refused = await listed.call('refuse', {}, await chain.voucher(buyer, second.id, 1000n), {}, own)
  expect(refused.error).toEqual({ code: -32602, message: 'not today' })
  const voucher = await chain.voucher(buyer, first.id, 1000n)
  expect((await listed.call('crash', {}, voucher)).error.message).toMatch(/not charged/)
  expect((await listed.call('leak', {}, voucher)).error.message).toMatch(/unknown tool/)
  const { pid, helper, env } = JSON.parse((await listed.call('status', {}, voucher)).result.content[0].text)
  expect(env).not.toHaveProperty('FAREBOX_HOT_KEY')

  node.kill('SIGKILL')
  await once(node, 'exit')
  await expect.poll(() => [pid, helper].filter(isRunning), { timeout: 20_000 }).toEqual([])
  const { stdout } = await promisify(execFile)(process.execPath, [bin, 'node', '--retire'], options)
  expect(stdout).toContain('Sessions settled: 1, for $0.001')
  expect(await Sessions.get(chain, first.id)).toMatchObject({ status: 'settled', spent: 1000n })
})
