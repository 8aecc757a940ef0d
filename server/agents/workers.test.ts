import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, describe, expect, onTestFinished, test } from 'vitest'
import { callsOf, startAgents, toolOf } from '../../test/agents.ts'
import { temporaryHome } from '../../test/buyer.ts'
import { scriptedTools } from '../../test/scripted-tools.ts'
import { unseal } from '../secrets.ts'
import { handleRuns } from './http.ts'
import { startScheduled } from './schedule.ts'

const market = await startAgents()
afterAll(market.stop)
const { db, env } = market
const script = scriptedTools()
const node = await market.sell({ tools: script.tools })
const poll = { timeout: 40_000 }

const act = (name: string, hold = false) => ({ name, tool: toolOf(node, 'act'), arguments: { name, hold } })
const echo = { name: 'echo', tool: toolOf(node, 'echo'), arguments: { text: '{{input}}' } }

test('a worker that is killed during paid calls is replaced, and nothing runs or is paid for twice', async () => {
  await market.pauseWorker()
  const deployment = join(temporaryHome(), 'deployment.json')
  writeFileSync(deployment, JSON.stringify(env.deployment))
  const worker = spawn(process.execPath, ['bin/farebox.js', 'worker'], {
    env: {
      DATABASE_URL: env.databaseUrl,
      FAREBOX_DEPLOYMENT: deployment,
      FAREBOX_ENCRYPTION_KEY: env.encryptionKey,
      NEXTAUTH_URL: env.origin,
      NEXTAUTH_SECRET: env.authSecret,
    },
  })
  onTestFinished(() => void worker.kill('SIGKILL'))
  let log = ''
  for (const stream of [worker.stdout, worker.stderr]) stream.on('data', (chunk) => (log += chunk))

  // The first's call ends while no worker is up, the second's after one is, and the third is cancelled meanwhile.
  const runs = []
  for (const name of ['a', 'b', 'c']) {
    const agent = await market.agent({ steps: [act(`${name}1`), act(`${name}2`, true), act(`${name}3`)] })
    runs.push({ name, agent, id: await agent.start() })
  }
  await expect.poll(() => ['a2', 'b2', 'c2'].map(script.count), poll).toEqual([1, 1, 1])
  worker.kill('SIGKILL')
  await once(worker, 'close')
  script.release('a2')
  script.release('c2')
  await runs[2].agent.api.runs.cancel({ id: runs[2].id })
  market.resumeWorker()
  await expect.poll(() => script.count('a3'), poll).toBe(1)
  script.release('b2')

  for (const { name, agent, id } of runs) {
    const run = await agent.until(id)
    const made = name === 'c' ? 2 : 3
    expect(run.outcome).toBe(name === 'c' ? 'cancelled' : 'succeeded')
    expect(callsOf(run).map(({ state }) => state)).toEqual(Array(made).fill('done'))
    expect([1, 2, 3].map((n) => script.count(name + n))).toEqual([1, 1, made - 2])
    expect(run.bill).toMatchObject([{ paid: `${made * 1000}`, score: expect.any(Number) }])
    expect(await agent.outlay()).toBe(BigInt(made * 1000))
  }
  expect(log).toContain('worker started')
  expect(log).not.toContain('"error"')
}, 120_000)

test('a worker that has lost its lease makes no further call, and the run is finished once', async () => {
  const agent = await market.agent({ steps: [act('slow', true), act('next')] })
  const id = await agent.start()
  await expect.poll(() => script.count('slow'), poll).toBe(1)
  await db.agentRun.update({ where: { id }, data: { holder: null, dueAt: new Date(0) } })
  await expect.poll(() => db.agentRun.findUnique({ where: { id } }), poll).toMatchObject({ attempts: 2 })
  script.release('slow')
  expect(await agent.until(id)).toMatchObject({ outcome: 'succeeded', spent: 2000n })
  expect([script.count('slow'), script.count('next'), await agent.outlay()]).toEqual([1, 1, 2000n])
})

test('a worker outlives a database that fails as a job ends', async () => {
  const agent = await market.agent({ steps: [echo] })
  await db.$executeRaw`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''refused''; END'`
  await db.$executeRaw`CREATE TRIGGER refuse BEFORE DELETE ON graphile_worker._private_jobs EXECUTE FUNCTION refuse()`
  expect((await agent.run()).outcome).toBe('succeeded')
  await expect.poll(() => market.errors.join(), poll).toContain('refused')
  await db.$executeRaw`DROP FUNCTION refuse CASCADE`
  expect((await agent.run()).outcome).toBe('succeeded')
})

test("an agent's keys are in no row, answer or export, and a copy has its own", async () => {
  const agent = await market.agent({ steps: [echo] }, { grant: false })
  const row = await db.agent.findUniqueOrThrow({ where: { id: agent.id } })
  const view = await agent.api.agents.get({ id: agent.id })
  const shown = JSON.stringify(view, (_key, value) => (typeof value === 'bigint' ? `${value}` : value))
  const sessionKey = unseal(env, ['Agent', agent.id, 'sessionSecret'], row.sessionSecret).slice(2)
  const { wif } = JSON.parse(unseal(env, ['Agent', agent.id, 'bitcoinSecret'], row.bitcoinSecret))
  for (const secret of [sessionKey, wif]) expect(JSON.stringify(row) + shown).not.toContain(secret)
  for (const sealed of [row.sessionSecret, row.bitcoinSecret]) expect(shown).not.toContain(sealed)

  const copy = await agent.api.agents.get({ id: await agent.api.agents.duplicate({ id: agent.id }) })
  expect(copy.spec).toEqual({ ...view.spec, name: 'Tester copy' })
  expect([copy.key === view.key, copy.bitcoinAddress === view.bitcoinAddress]).toEqual([false, false])
})

describe('a schedule', async () => {
  const agent = await market.agent({ steps: [echo] })
  const set = (cron: string, zone = 'Asia/Tokyo') =>
    agent.api.agents.setSchedule({ id: agent.id, schedule: { cron, zone, input: 'tick' } })

  test('starts one run for all the times missed, however many workers look', async () => {
    await set(' 30 9 1 1 * ')
    await db.agent.update({ where: { id: agent.id }, data: { nextRunAt: new Date('2020-01-01') } })
    await Promise.all([startScheduled(market), startScheduled(market)])
    const { runs } = await agent.api.runs.list({ id: agent.id })
    expect(runs).toMatchObject([{ trigger: 'schedule' }])
    expect((await agent.until(runs[0].id)).answer).toBe('tick')
    const next = (await agent.api.agents.get({ id: agent.id })).schedule?.next
    expect(next?.toISOString()).toMatch(/-01-01T00:30:00/)
    expect(Number(next)).toBeGreaterThan(Date.now())
  })

  test.each([
    ['* * * * * *', 'UTC', 'five fields'],
    ['61 * * * *', 'UTC', 'not a schedule'],
    ['0 0 30 2 *', 'UTC', 'not a schedule'],
    ['* * * * *', 'Mars/Olympus', 'not a time zone'],
  ])('of "%s" in %s is refused', async (cron, zone, message) => {
    await expect(set(cron, zone)).rejects.toThrow(message)
  })
})

describe('over HTTP', async () => {
  const agent = await market.agent({ steps: [echo] })
  const token = await agent.api.agents.setToken({ id: agent.id, isOn: true })
  async function send(init: {
    body?: string
    run?: string
    query?: string
    headers?: object
    agent?: string
  }) {
    const request = new Request(`${env.origin}/?${init.query}`, {
      method: init.run ? 'GET' : 'POST',
      body: init.body,
      headers: { authorization: `Bearer ${token}`, ...init.headers },
    })
    const response = await handleRuns(request, market, { agent: init.agent ?? agent.id, run: init.run })
    return { status: response.status, ...(await response.json()) }
  }

  test('a token starts a run and reads its answer, and a retry starts no other', async () => {
    const request = { body: '{"input": {"a": 1}}', headers: { 'idempotency-key': 'once' } }
    const { id, status } = await send(request)
    expect(status).toBe(202)
    const ended = { status: 200, id, state: 'ended', outcome: 'succeeded', answer: '{"a":1}', spent: '0.001' }
    expect(await send({ run: id, query: 'wait=50' })).toMatchObject(ended)
    expect(await send(request)).toMatchObject(ended)
    expect((await send({ ...request, body: '{"input": "other"}' })).status).toBe(409)
  })

  test('bad requests start nothing, and the token reads no run from the page', async () => {
    const { id: fromPage } = await agent.run()
    const before = await db.agentRun.count()
    const other = await market.agent({ steps: [echo] }, { grant: false })
    const answers = await Promise.all([
      send({ headers: { authorization: '' } }),
      send({ agent: other.id }),
      send({ body: 'hello' }),
      send({ body: '{"inptu": "hello"}' }),
      send({ query: 'wait=soon' }),
      send({ body: JSON.stringify({ input: 'x'.repeat(200_001) }) }),
      send({ run: fromPage }),
    ])
    expect(answers.map(({ status }) => status)).toEqual([401, 401, 400, 400, 400, 413, 404])
    await agent.api.agents.setToken({ id: agent.id, isOn: false })
    expect((await send({})).status).toBe(401)
    expect(await db.agentRun.count()).toBe(before)
  })
})
