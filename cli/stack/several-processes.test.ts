import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createTRPCClient, httpLink } from '@trpc/client'
import getPort from 'get-port'
import superjson from 'superjson'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import * as Facilitator from '../../sdk/chain/Facilitator.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import { blank } from '../../server/agents/templates.ts'
import type { AppRouter } from '../../server/router.ts'
import { toolOf } from '../../test/agents.ts'
import { type Person, person, startChain } from '../../test/chain.ts'
import { createDatabase } from '../../test/database.ts'
import { startTestNode } from '../../test/node.ts'
import { scriptedTools } from '../../test/scripted-tools.ts'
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
  const worker = { command: process.execPath, args: [join(packageRoot, 'bin/farebox.js'), 'worker'], env }
  const isReady = async () => (await db.checkpoint.count()) > 0
  await Promise.all([1, 2].map((n) => supervisor.start({ ...worker, name: `worker ${n}`, isReady })))
  await Promise.all(
    ports.map((port) => supervisor.start({ ...webPart(env, port, false), name: `web ${port}` })),
  )
})
afterAll(async () => {
  await supervisor.stop()
  await Promise.all([chain.stop(), stop()])
})

const api = (web: string, cookie = '') =>
  createTRPCClient<AppRouter>({
    links: [httpLink({ url: `${web}/api/trpc`, transformer: superjson, headers: { cookie } })],
  })

const cookiesOf = (response: Response) => response.headers.getSetCookie().map((text) => text.split(';')[0])

/** Gets the challenge from one server, and gives a way to redeem it at either. */
async function challenged(user: Person) {
  const message = await api(one).wallet.challenge.mutate({ address: user.address, origin: one })
  const csrf = await fetch(`${one}/api/auth/csrf`)
  const fields = {
    ...(await csrf.json()),
    message,
    signature: await user.signMessage({ message }),
    json: 'true',
  }
  return async (web: string) => {
    const request = { body: new URLSearchParams(fields), headers: { cookie: cookiesOf(csrf).join('; ') } }
    const response = await fetch(`${web}/api/auth/callback/ethereum`, { method: 'POST', ...request })
    return cookiesOf(response).find((cookie) => cookie.startsWith('farebox.session'))
  }
}

test('a sign-in is good on every web server, and its challenge on only one', async () => {
  const redeem = await challenged(await chain.buyer({ usdc: 7n }))
  const cookie = await redeem(other)
  expect([await api(one, cookie).wallet.balance.query(), await redeem(one)]).toEqual([7n, undefined])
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
  const cookie = await (await challenged(owner))(one)
  const webs = [api(one, cookie), api(other, cookie)]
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
