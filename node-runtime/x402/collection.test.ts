import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { PaymentPayload } from '@x402/core/types'
import { encodeFunctionData } from 'viem'
import { afterAll, afterEach, expect, onTestFinished, test } from 'vitest'
import * as Chain from '../../sdk/chain/Chain.ts'
import { abi } from '../../sdk/chain/generated/LocalUSDC.ts'
import * as Tills from '../../sdk/chain/Tills.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as X402 from '../../sdk/protocol/X402.ts'
import { type Person, startChain } from '../../test/chain.ts'
import { startTestNode } from '../../test/node.ts'
import { startRpcProxy } from '../../test/rpc-proxy.ts'
import { scriptedTools } from '../../test/scripted-tools.ts'
import { authorizationOf, paymentFor, postPaid } from '../../test/x402.ts'
import type { SettingsInput } from '../index.ts'

const script = scriptedTools()
const chain = await startChain()
const usual = { pollSeconds: 0.1, drainSeconds: 0.05 }
const node = await startTestNode(chain, { tools: script.tools, settings: usual })
afterAll(() => node.stop().then(chain.stop))
afterEach(() => chain.test.setAutomine(true))

const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 30_000 })
const url = X402.url(node.service.endpoint, 'act')
const till = Tills.addressOf(chain.deployment, node.owner.address)
const holds = (buyer: Person) => Token.balance(chain, buyer.address)
const started = (name: string, times = 1) => eventually(() => script.count(name)).toBe(times)
const sent = () => chain.client.getTransactionCount({ address: node.hotKey.address, blockTag: 'pending' })
const empty = async (buyer: Person) =>
  Chain.send(chain, buyer, Token.transferCall(chain, chain.deployer.address, await holds(buyer)))

/** A buyer with the price of `calls`, and its payment for one. */
async function payer(calls = 1n) {
  const buyer = await chain.buyer({ usdc: calls * 1000n })
  return { buyer, payment: await paymentFor(url, buyer) }
}

async function withSettings(settings: SettingsInput) {
  await node.restart({ settings: { ...usual, ...settings } })
  onTestFinished(() => node.restart())
}

/** Starts a call, does something while its tool runs, and gives its answer. */
async function during(name: string, payment: PaymentPayload, meanwhile: () => Promise<unknown>) {
  const answer = postPaid(url, { name, hold: true }, payment)
  await started(name)
  await meanwhile()
  script.release(name)
  return answer
}

/** Hands an authorization straight to the token. */
function submit({ asset, from, to, value, validAfter, validBefore, nonce, signature }: X402.Authorization) {
  const args = [from, to, value, validAfter, validBefore, nonce, signature] as const
  const data = encodeFunctionData({ abi, functionName: 'transferWithAuthorization', args })
  return Chain.send(chain, chain.deployer, { to: asset, data })
}

test('parallel calls with one authorization get one result, for one run and one charge', async () => {
  const { buyer, payment } = await payer(5n)
  const respelled = JSON.parse(
    JSON.stringify(payment).replace(/0x[0-9a-f]{64}"/, (hex) => `0x${hex.slice(2).toUpperCase()}`),
  )
  const statuses: number[] = []
  const calls = [payment, payment, respelled].map(async (each) => {
    statuses.push((await postPaid(url, { name: 'parallel', hold: true }, each)).status)
  })
  await eventually(() => statuses).toEqual([409, 409])
  script.release('parallel')
  await Promise.all(calls)
  expect([statuses, script.count('parallel'), await holds(buyer)]).toEqual([[409, 409, 200], 1, 4000n])
})

test('the payer fetches its result again, and whoever read its authorization on the chain does not', async () => {
  const { buyer, payment } = await payer(2n)
  const first = await postPaid(url, { name: 'again', hold: false }, payment)
  await node.restart()
  expect(await postPaid(url, { hold: false, name: 'again' }, payment)).toEqual(first)

  const copy = { ...(await paymentFor(url, buyer)), payload: payment.payload }
  const refused = { status: 402, receipt: { errorReason: 'invalid_exact_evm_nonce_already_used' } }
  expect(await postPaid(url, { name: 'again', hold: false }, copy)).toMatchObject(refused)
  expect(await postPaid(url, { name: 'another' }, payment)).toMatchObject(refused)
  expect([script.count('again'), script.count('another'), await holds(buyer)]).toEqual([1, 0, 1000n])
})

test('an authorization outlives a failed call, whose retry is no second run', async () => {
  const { payment } = await payer()
  for (let round = 0; round < 2; round++) {
    expect((await postPaid(url, { name: 'failed', end: 'throw' }, payment)).status).toBe(500)
  }
  expect(script.count('failed')).toBe(1)
  expect((await postPaid(url, { name: 'after' }, payment)).status).toBe(200)
})

test('a buyer who hangs up stops the tool and pays nothing', async () => {
  const { buyer, payment } = await payer()
  const hangUp = new AbortController()
  const call = postPaid(url, { name: 'gone', hold: true }, payment, { signal: hangUp.signal }).catch(() => {})
  await started('gone')
  hangUp.abort()
  await call
  await eventually(() => script.aborted).toContain('gone')
  expect(await holds(buyer)).toBe(1000n)
})

test('on a slow chain the result waits for its payment, through a restart, and sessions still settle', async () => {
  const { buyer, payment } = await payer(101n)
  const session = await chain.session({ buyer, service: node.service })
  await node.call('echo', { text: 'hi' }, await chain.voucher(buyer, session.id, 1000n))
  const before = await sent()
  await chain.test.setAutomine(false)
  const waiting = postPaid(url, { name: 'slow' }, payment)
  await eventually(sent).toBe(before + 1)
  const settling = node.settle(session.id).catch(() => {})
  await eventually(sent).toBe(before + 2)

  await node.restart()
  expect(await waiting).toMatchObject({ status: 503, body: { data: { reason: 'settlement_pending' } } })
  const retry = postPaid(url, { name: 'slow' }, payment)
  await chain.test.mine({ blocks: 1 })
  expect(await retry).toMatchObject({ status: 200, receipt: { success: true } })
  expect([script.count('slow'), await sent(), await holds(buyer)]).toEqual([1, before + 2, 99_000n])
  await settling
})

test('a node that stops between the run and the sending collects after its restart, and has the result', async () => {
  const { buyer, payment } = await payer()
  const proxy = await startRpcProxy(chain.deployment.rpc)
  onTestFinished(async () => void (await proxy.stop()))
  await node.restart({
    chain: { ...node.options.chain, deployment: { ...chain.deployment, rpc: proxy.url } },
  })
  let cutOff = false
  const answer = during('cut off', payment, async () => {
    proxy.refuses = (method) => {
      cutOff ||= method === 'eth_getTransactionCount'
      return method === 'eth_getTransactionCount'
    }
  })
  await eventually(() => cutOff && node.logs.join()).toContain('could not be collected')
  await node.pause()
  expect([(await answer).status, await holds(buyer)]).toEqual([503, 1000n])

  await node.restart()
  await eventually(() => holds(buyer)).toBe(0n)
  expect((await postPaid(url, { name: 'cut off', hold: true }, payment)).status).toBe(200)
  expect(script.count('cut off')).toBe(1)
})

test('after a crash in mid-run, a retry is told so, and nothing is run again or charged', async () => {
  const { buyer, payment } = await payer()
  const folder = mkdtempSync(join(tmpdir(), 'farebox-crash-'))
  onTestFinished(() => node.restart().then(() => rmSync(folder, { recursive: true })))
  await during('crash', payment, async () => {
    cpSync(node.options.folder, folder, { recursive: true })
    await node.restart({ folder })
  })
  const retry = await postPaid(url, { name: 'crash', hold: true }, payment)
  expect(retry).toMatchObject({ status: 500, body: { data: { reason: 'outcome unknown' } } })
  expect([script.count('crash'), await holds(buyer)]).toEqual([1, 1000n])
})

test('an authorization that a stranger submits first still buys its result, and is forwarded', async () => {
  const { payment } = await payer()
  const earned = await holds(node.owner)
  let transaction = ''
  const answer = await during('overtaken', payment, async () => {
    transaction = (await submit(authorizationOf(payment))).transactionHash
  })
  expect(answer).toMatchObject({ status: 200, receipt: { success: true, transaction } })
  await eventually(() => holds(node.owner)).toBe(earned + 950n)
  expect(await Token.balance(chain, till)).toBe(0n)
})

test('a nonce that the payer spends on another transfer buys nothing', async () => {
  const { buyer, payment } = await payer(2n)
  const other = { ...authorizationOf(payment), value: 1n }
  const signature = await buyer.signTypedData({
    domain: await Token.domain(chain, other.asset),
    types: { TransferWithAuthorization: Token.authorizationFields },
    primaryType: 'TransferWithAuthorization',
    message: other,
  })
  const answer = await during('respent', payment, () => submit({ ...other, signature }))
  expect(answer.status).toBe(402)
  expect(JSON.stringify(answer)).not.toContain('error-free')
  await eventually(() => Token.balance(chain, till)).toBe(0n)
})

test('a payer who empties its wallet in mid-call gets the result only by paying, and costs no gas', async () => {
  const { buyer, payment } = await payer()
  const before = await sent()
  const answer = await during('emptied', payment, () => empty(buyer))
  expect([answer.status, await sent()]).toEqual([402, before])
  expect(answer.body.error).toContain("doesn't hold enough")

  await chain.mint(buyer.address, 1000n)
  expect((await postPaid(url, { name: 'emptied', hold: true }, payment)).status).toBe(200)
  expect([script.count('emptied'), await holds(buyer)]).toEqual([1, 0n])
})

test('a payment that reverts on the chain releases nothing', async () => {
  const { buyer, payment } = await payer()
  const before = await sent()
  await chain.test.setAutomine(false)
  const answer = postPaid(url, { name: 'reverted' }, payment)
  await eventually(sent).toBe(before + 1)
  const call = Token.transferCall(chain, chain.deployer.address, 1000n)
  const fees = { gas: 100_000n, maxFeePerGas: 10n ** 12n, maxPriorityFeePerGas: 10n ** 12n }
  const serializedTransaction = await buyer.signTransaction({ ...call, ...fees, chainId: 31337, nonce: 0 })
  await chain.client.sendRawTransaction({ serializedTransaction })
  await chain.test.mine({ blocks: 1 })
  expect(await answer).toMatchObject({ status: 402, body: { error: expect.stringContaining('reverted') } })
})

test('no more runs unpaid than the payer holds, or than its credit', async () => {
  await withSettings({ creditPerPayer: 2000n })
  for (const [calls, fits] of [
    [1n, 1],
    [9n, 2],
  ] as const) {
    const { buyer } = await payer(calls)
    const names = Array.from({ length: fits }, (_, index) => `credit ${calls} ${index}`)
    const running = names.map(async (name) =>
      postPaid(url, { name, hold: true }, await paymentFor(url, buyer)),
    )
    for (const name of names) await started(name)
    expect((await postPaid(url, { name: 'over' }, await paymentFor(url, buyer))).status).toBe(429)
    for (const name of names) script.release(name)
    for (const answer of running) expect((await answer).status).toBe(200)
  }
})

test('when payments fall through, their payer is refused, and then all but those who have paid', async () => {
  await withSettings({ unpaidRunsPerPayerHour: 1, unpaidRunsPerHour: 2 })
  const status = async (buyer: Person) =>
    (await postPaid(url, { name: 'trust' }, await paymentFor(url, buyer))).status
  const [regular, first, second, newcomer] = [await payer(2n), await payer(), await payer(), await payer()]
  expect(await status(regular.buyer)).toBe(200)

  await during('lapse 1', first.payment, () => empty(first.buyer))
  await chain.mint(first.buyer.address, 1000n)
  expect(await status(first.buyer)).toBe(429)
  await during('lapse 2', second.payment, () => empty(second.buyer))
  expect([await status(newcomer.buyer), await status(regular.buyer)]).toEqual([429, 200])
})

test('payments worth less than their gas are rationed, and a hot key with no gas runs nothing', async () => {
  await withSettings({ etherPrice: '4000', smallSettlementsPerPayerHour: 1 })
  const { buyer, payment } = await payer(2n)
  expect((await postPaid(url, { name: 'small' }, payment)).status).toBe(200)
  expect((await postPaid(url, { name: 'small' }, await paymentFor(url, buyer))).status).toBe(429)

  const other = await payer()
  await chain.test.setBalance({ address: node.hotKey.address, value: 1n })
  expect((await postPaid(url, { name: 'small' }, other.payment)).status).toBe(503)
  await chain.test.setBalance({ address: node.hotKey.address, value: 10n ** 19n })
  expect(script.count('small')).toBe(1)
})

test('a result is forgotten in time, and its authorization stays spent', async () => {
  await withSettings({ keepClosedSeconds: 0.05 })
  const { payment } = await payer(2n)
  expect((await postPaid(url, { name: 'old' }, payment)).status).toBe(200)
  await eventually(async () => (await postPaid(url, { name: 'old' }, payment)).status).toBe(402)
  expect(script.count('old')).toBe(1)
})

test('an authorization that expires before it lands buys nothing, and is not held against its payer', async () => {
  await withSettings({ unpaidRunsPerPayerHour: 1 })
  const { buyer, payment } = await payer()
  const block = () => fetch(`${node.url}/metrics`, { headers: node.bearer }).then((answer) => answer.text())
  const answer = await during('expired', payment, async () => {
    await chain.travel(700)
    await eventually(block).toContain(`farebox_chain_block ${await chain.client.getBlockNumber()}`)
  })
  expect([answer.status, await holds(buyer)]).toEqual([402, 1000n])
  const lasting = await paymentFor(url, buyer, { maxTimeoutSeconds: 2000 })
  expect((await postPaid(url, { name: 'in time' }, lasting)).status).toBe(200)
})
