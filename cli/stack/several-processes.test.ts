import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import getPort from 'get-port'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import * as Facilitator from '../../sdk/chain/Facilitator.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import { blank } from '../../server/agents/templates.ts'
import { toolOf } from '../../test/agents.ts'
import { person, startChain } from '../../test/chain.ts'
import { createDatabase } from '../../test/database.ts'
import { startTestNode } from '../../test/node.ts'
import { scriptedTools } from '../../test/scripted-tools.ts'
import { challenged, marketApi, signIn } from '../../test/sign-in.ts'
import { packageRoot } from './package-root.ts'
import { loopback, webPart } from './parts.ts'
import { Supervisor } from './supervisor.ts'

// Two web servers and two workers of the build, on one database that starts empty.
const [chain, { url, db, stop }] = await Promise.all([startChain(), createDatabase({ migrated: false })])
const folder = mkdtempSync(join(tmpdir(), 'farebox-processes-'))
const deaths: string[] = []
const supervisor = new Supervisor({ logs: folder, onDied: (name) => deaths.push(name) })
const ports = [await getPort({ host: '127.0.0.1' }), await getPort({ host: '127.0.0.1' })]
const [one, other] = ports.map(loopback)
const poll = { timeout: 60_000, interval: 200 }

beforeAll(async () => {
  supervisor.removeOnExit(folder, 'last')
  writeFileSync(join(folder, 'deployment.json'), JSON.stringify(chain.deployment))
  const env = {
    DATABASE_URL: url,
    FAREBOX_DEPLOYMENT: join(folder, 'deployment.json'),
    FAREBOX_FACILITATOR_KEY: DevKeys.key(chain.deployment, 'facilitator'),
    FAREBOX_ENCRYPTION_KEY: 'a secret that is for the tests and nothing else',
    NEXTAUTH_SECRET: 'another secret that is for the tests alone',
    NEXTAUTH_URL: one,
  }
  const built = (command: string) => ({ args: [join(packageRoot, 'bin/farebox.js'), command] })
  const worker = { command: process.execPath, ...built('worker'), env }
  const isReady = async () => (await db.checkpoint.count()) > 0
  await Promise.all([1, 2].map((n) => supervisor.start({ ...worker, name: `worker ${n}`, isReady })))
  await Promise.all(
    ports.map((port) =>
      supervisor.start({ ...webPart(env, port, false), ...built('web'), name: `web ${port}` }),
    ),
  )
})
afterAll(async () => {
  await supervisor.stop()
  await Promise.all([chain.stop(), stop()])
})

test('a sign-in is good on every web server, and its challenge on only one', async () => {
  const redeem = await challenged(one, await chain.buyer({ usdc: 7n }))
  const cookie = await redeem(other)
  expect([await marketApi(one, cookie).wallet.balance.query(), await redeem(one)]).toEqual([7n, undefined])
})

test('their facilitators share one key, and the workers index each session once', async () => {
  const [service, signer] = [await chain.service(), await chain.buyer({ eth: 0n })]
  const facilitators = [one, other].map((web) => Facilitator.client(chain, { url: `${web}/api/facilitator` }))
  async function open() {
    const order = await Sessions.order(chain, { serviceId: service.id, deposit: 5000n, maxPrice: 1000n })
    await Promise.all(facilitators.map(async (each) => each.wait(await each.open({ signer }, order))))
    return Sessions.find(chain, signer.address, order)
  }
  for (const { id } of await Promise.all([open(), open(), open()]))
    await chain.settle(await chain.voucher(signer, id, 2000n))
  await expect
    .poll(() => db.session.count({ where: { serviceId: service.id, status: 'settled' } }), poll)
    .toBe(3)
  const indexed = await db.service.findUniqueOrThrow({ where: { id: service.id } })
  expect([await Sessions.count(chain), `${indexed.revenue}`]).toEqual([3n, '6000'])
})

test('the workers carry out each run once, whichever web server started it', async () => {
  const [script, owner] = [scriptedTools(), await chain.buyer()]
  const node = await startTestNode(chain, { tools: script.tools })
  onTestFinished(node.stop)
  await expect.poll(() => db.tool.count({ where: { serviceId: node.service.id } }), poll).toBe(3)
  const cookie = await signIn(one, owner)
  const webs = [marketApi(one, cookie), marketApi(other, cookie)]
  const steps = [{ name: 'act', tool: toolOf(node, 'act'), arguments: { name: '{{input}}' } }]
  const id = await webs[0].agents.create.mutate({ spec: { ...blank, name: 'Shared', steps } })
  const { key } = await webs[1].agents.get.query({ id })
  await chain.budget({ owner, key: { ...person(), address: key } })

  const inputs = ['a', 'b', 'c', 'd']
  await Promise.all(inputs.map((input, n) => webs[n % 2].runs.start.mutate({ id, input })))
  await expect
    .poll(() => db.agentRun.count({ where: { state: 'ended', outcome: 'succeeded' } }), poll)
    .toBe(4)
  const paid = () => db.session.aggregate({ where: { serviceId: node.service.id }, _sum: { spent: true } })
  await expect.poll(async () => `${(await paid())._sum.spent}`, poll).toBe('4000')
  expect([inputs.map(script.count), deaths]).toEqual([[1, 1, 1, 1], []])
}, 180_000)
