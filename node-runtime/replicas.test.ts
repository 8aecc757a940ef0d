import { execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import * as Sessions from '../sdk/chain/Sessions.ts'
import * as Token from '../sdk/chain/Token.ts'
import * as Wire from '../sdk/protocol/Wire.ts'
import * as X402 from '../sdk/protocol/X402.ts'
import { temporaryHome } from '../test/buyer.ts'
import { startChain } from '../test/chain.ts'
import { createDatabase } from '../test/database.ts'
import { grant } from '../test/delegation.ts'
import { startTestNode, type TestNode } from '../test/node.ts'
import { scriptedTools } from '../test/scripted-tools.ts'
import { startTcpProxy } from '../test/tcp-proxy.ts'
import { paymentFor, postPaid } from '../test/x402.ts'
import { type SettingsInput, startNode } from './index.ts'
import { moveToPostgres } from './store/postgres/move.ts'

const chain = await startChain()
afterAll(chain.stop)
const buyer = await chain.buyer()
const script = scriptedTools()
const poll = { timeout: 30_000 }
const keyed = (key: string) => ({ [Wire.meta.idempotencyKey]: key })
const emptyDatabase = async () => (await createDatabase({ migrated: false })).url

async function seller(settings: SettingsInput = {}, databaseUrl?: string) {
  const node = await startTestNode(chain, {
    tools: script.tools,
    databaseUrl,
    settings: { relays: 'none', pollSeconds: 0.1, ...settings },
  })
  onTestFinished(node.stop)
  return node
}

/** Two replicas. The first settles, and the second is reached at `url` as a load balancer would reach it. */
async function pair(settings?: SettingsInput) {
  const first = await seller(settings, await emptyDatabase())
  await expect.poll(() => first.logs.join(), poll).toContain('this replica now settles')
  const other = await startNode({ ...first.options, folder: temporaryHome(), port: 0 })
  onTestFinished(other.close)
  const second = {
    url: other.url,
    call: ((name, args, voucher, meta) =>
      first.call(name, args, voucher, meta, {
        ...first.service,
        endpoint: `${other.url}/mcp`,
      })) as TestNode['call'],
    post: ((path, ...rest) => first.post(other.url + path, ...rest)) as TestNode['post'],
  }
  return { first, second, both: [first, second, first, second], service: first.service }
}

async function auditOf(url: string, node: TestNode) {
  const text = await (await fetch(`${url}/audit`, { headers: node.bearer })).text()
  return text.split('\n').flatMap((line) => (line ? [JSON.parse(line).type] : []))
}

test('two replicas under load serve each voucher once, and either settles the total', async () => {
  const { first, second, both, service } = await pair()
  const ids: bigint[] = []
  for (let count = 0; count < 8; count++) ids.push((await chain.session({ buyer, service })).id)
  async function buy(id: bigint) {
    for (let n = 1n; n <= 10n; n++) {
      const [name, voucher] = [`${id}/${n}`, await chain.voucher(buyer, id, n * 1000n)]
      // Odd calls are retries of one another, and even ones are rivals.
      const meta = (copy: number) => keyed(n % 2n ? name : `${name}/${copy}`)
      const answers = await Promise.all(
        both.map((node, copy) => node.call('act', { name }, voucher, meta(copy))),
      )
      const results = answers.flatMap(({ result }) => result?.content[0].text ?? [])
      expect([script.count(name), results.length, new Set(results).size]).toEqual([1, n % 2n ? 4 : 1, 1])
    }
  }
  await Promise.all(ids.map(buy))
  const settled = await Promise.all(
    ids.map((id, index) =>
      (index % 2 ? first : second).post('/settle', { sessionId: `${id}` }, first.bearer),
    ),
  )
  expect(settled.map(({ body }) => body.cumulativeAmount)).toEqual(Array(8).fill('10000'))
})

test('two replicas share actions, counts, revocations and one audit trail', async () => {
  const { first, second, both, service } = await pair()
  const granted = grant({ scopes: ['mcp:invoke(max_invocations<=6)'] })
  await first.post('/delegations', granted.wire)
  const ids: bigint[] = []
  for (const _ of both) ids.push((await chain.session({ buyer, service })).id)
  const totals = ids.map(() => 0n)
  async function race(
    name: string,
    stampOf: (stamp: () => Record<string, unknown>) => Record<string, unknown>,
  ) {
    const stamp = () => granted.stamp({ server: service.endpoint, tool: 'act', arguments: { name } })
    const answers = await Promise.all(
      both.map(async (node, lane) => {
        const voucher = await chain.voucher(buyer, ids[lane], totals[lane] + 1000n)
        const { result, error } = await node.call('act', { name }, voucher, stampOf(stamp))
        if (result) totals[lane] += 1000n
        return error?.data.code ?? 'served'
      }),
    )
    return answers.sort()
  }
  for (const name of ['one', 'two', 'three', 'four']) {
    let shared: Record<string, unknown> | undefined
    const answers = await race(name, (stamp) => (shared ??= stamp()))
    expect([script.count(name), ...answers]).toEqual([1, ...Array(3).fill('already used'), 'served'])
  }
  const fresh = (stamp: () => Record<string, unknown>) => stamp()
  expect(await race('last', fresh)).toEqual(['E_SCOPE_DENIED', 'E_SCOPE_DENIED', 'served', 'served'])
  await second.post('/revocations', granted.revoke())
  expect(await race('revoked', fresh)).toEqual(Array(4).fill('E_REVOKED'))
  await expect
    .poll(() => auditOf(second.url, first), poll)
    .toEqual(['grant', ...Array(6).fill('call'), ...Array(18).fill('refusal')])
})

test('one x402 authorization sent to both runs once and is paid once', async () => {
  const { first, second, service } = await pair()
  const payer = await chain.buyer()
  const url = X402.url(service.endpoint, 'act')
  const payment = await paymentFor(url, payer)
  const urls = [url, url.replace(first.url, second.url)]
  const answers = await Promise.all(urls.map((each) => postPaid(each, { name: 'x402' }, payment)))
  expect(answers.map(({ status }) => status)).toContain(200)
  expect((await postPaid(urls[1], { name: 'x402' }, payment)).status).toBe(200)
  expect([script.count('x402'), await Token.balance(chain, payer.address)]).toEqual([1, 999_999_000n])
})

test('an x402 payer gets its result though its replica loses the turn while the payment lands', async () => {
  const { url: databaseUrl, db, stop } = await createDatabase({ migrated: false })
  onTestFinished(stop)
  const url = X402.url((await seller({}, databaseUrl)).service.endpoint, 'act')
  const payment = await paymentFor(url, buyer)
  await chain.test.setAutomine(false)
  onTestFinished(() => chain.test.setAutomine(true))
  const answer = postPaid(url, { name: 'lost turn' }, payment)
  await expect.poll(() => chain.test.getTxpoolStatus(), poll).toMatchObject({ pending: 1 })
  await db.$executeRaw`DELETE FROM farebox_node.turns`
  await chain.test.mine({ blocks: 1 })
  expect([(await answer).status, script.count('lost turn')]).toEqual([200, 1])
})

test("a smart wallet's credit is capped across replicas", async () => {
  const { first, second, service } = await pair({ creditPerPayer: '0.002' })
  const wallet = await chain.smartWallet()
  const reasons = []
  for (const node of [first, second, second]) {
    const { id } = await chain.session({ buyer: wallet, service })
    reasons.push(
      (await node.call('echo', { text: '' }, await chain.voucher(wallet, id, 1000n))).error?.data.reason,
    )
  }
  expect(reasons).toEqual([undefined, undefined, 'credit for contract signatures is used up'])
})

test('a cancel reaches the replica that runs the call', async () => {
  const { first, second, service } = await pair()
  const voucher = await chain.voucher(buyer, (await chain.session({ buyer, service })).id, 1000n)
  const answer = first.call('act', { name: 'held', hold: true }, voucher, keyed('held'))
  await expect.poll(() => script.count('held'), poll).toBe(1)
  const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { _meta: keyed('held') } }
  await expect.poll(() => second.post('/mcp', cancel).then(() => script.aborted), poll).toContain('held')
  expect((await answer).error.data.reason).toBe('cancelled')
})

test('the settler closes what another replica served, and that one takes over when it stops', async () => {
  const { first, second, service } = await pair({ idleSettleSeconds: 0.5 })
  for (const before of [() => {}, first.pause]) {
    const { id } = await chain.session({ buyer, service })
    await second.call('echo', { text: '' }, await chain.voucher(buyer, id, 1000n))
    await before()
    await expect.poll(() => Sessions.get(chain, id), poll).toMatchObject({ status: 'settled', spent: 1000n })
  }
  expect(first.logs.filter((line) => line.includes('this replica now settles'))).toHaveLength(2)
})

test('without its database a node refuses calls, free, leaves a doubtful one unanswered, and recovers', async () => {
  const url = new URL(await emptyDatabase())
  const wire = await startTcpProxy([Number(url.port)])
  url.port = `${wire.port}`
  onTestFinished(wire.stop)
  const node = await seller({ replicaLeaseSeconds: 1 }, url.href)
  const { id } = await chain.session({ buyer, service: node.service })
  const [first, second] = [await chain.voucher(buyer, id, 1000n), await chain.voucher(buyer, id, 2000n)]

  // The voucher is stored, and the news of it is lost.
  wire.fate = (request) => (request.includes('error-free run') ? 'drop' : 'pass')
  const doubtful = () => node.call('act', { name: 'doubtful' }, first, keyed('doubtful'))
  await expect(doubtful()).rejects.toThrow('fetch failed')
  wire.fate = () => 'pass'
  wire.isUp = false
  wire.cut()
  const later = () => node.call('act', { name: 'later' }, second, keyed('later'))
  expect([(await later()).error.code, script.count('later')]).toEqual([429, 0])
  expect((await node.settle(id)).status).toBe(503)

  wire.isUp = true
  await expect.poll(doubtful, poll).toHaveProperty('result')
  expect(await later()).toHaveProperty('result')
  expect([script.count('doubtful'), (await node.settle(id)).body.cumulativeAmount]).toEqual([1, '2000'])
})

test('a moved node has all that it had, and never starts empty', async () => {
  const [node, databaseUrl] = [await seller(), await emptyDatabase()]
  const { service, options } = node
  const [granted, revoked] = [grant({ scopes: ['mcp:invoke(max_invocations<=1)'] }), grant()]
  for (const { wire } of [granted, revoked]) await node.post('/delegations', wire)
  await node.post('/revocations', revoked.revoke())
  const { id } = await chain.session({ buyer, service })
  const args = { name: 'moved' }
  const stamp = (by = granted) => by.stamp({ server: service.endpoint, tool: 'act', arguments: args })
  const [first, second] = [await chain.voucher(buyer, id, 1000n), await chain.voucher(buyer, id, 2000n)]
  const meta = { ...stamp(), ...keyed('moved') }
  const answer = await node.call('act', args, first, meta)
  const x402 = X402.url(service.endpoint, 'act')
  const payment = await paymentFor(x402, buyer)
  const paid = await postPaid(x402, { name: 'moved x402' }, payment)

  await expect(moveToPostgres(options.folder, databaseUrl)).rejects.toThrow(/is in use/)
  await expect(node.restart({ databaseUrl })).rejects.toThrow(/Run "farebox move-store" first/)
  const used = await emptyDatabase()
  await (await startNode({ ...options, folder: temporaryHome(), databaseUrl: used })).close()
  await expect(moveToPostgres(options.folder, used)).rejects.toThrow(/already used the database/)

  const config = join(options.folder, 'farebox-node.json')
  writeFileSync(config, JSON.stringify({ data: '.', services: [{ id: 1, tools: 'demo' }] }))
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['bin/farebox.js', 'move-store', '--config', config],
    { env: { FAREBOX_NODE_DATABASE_URL: ` ${databaseUrl}\r\n` } },
  )
  expect(stdout).toContain('Sessions: 1. Delegations: 2.')
  await expect(node.restart()).rejects.toThrow(/given no database. It will not start empty/)
  await expect(node.restart({ databaseUrl: used })).rejects.toThrow(/is another. It will not start empty/)

  await node.restart({ databaseUrl })
  expect(await auditOf(node.url, node)).toEqual(['grant', 'call'])
  expect(await node.call('act', args, first, meta)).toEqual(answer)
  expect(await postPaid(x402, { name: 'moved x402' }, payment)).toEqual(paid)
  const refusals = []
  for (const each of [meta, stamp(), stamp(revoked)])
    refusals.push((await node.call('act', args, second, each)).error.data.code)
  expect(refusals).toEqual(['already used', 'E_SCOPE_DENIED', 'E_REVOKED'])
  expect([script.count('moved'), (await node.settle(id)).body.cumulativeAmount]).toEqual([1, '1000'])
})
