import { once } from 'node:events'
import { connect } from 'node:net'
import { afterAll, expect, onTestFinished, test, vi } from 'vitest'
import { abi } from '../sdk/chain/generated/PaymentManager.ts'
import { codes, RpcError } from '../sdk/protocol/RpcError.ts'
import * as X402 from '../sdk/protocol/X402.ts'
import { observedTools } from '../test/buyer.ts'
import { person, startChain } from '../test/chain.ts'
import { startTestNode } from '../test/node.ts'
import { startRpcProxy } from '../test/rpc-proxy.ts'
import { paymentFor, postPaid } from '../test/x402.ts'
import { Allowance } from './allowance.ts'
import type { Follower } from './chain/follower.ts'
import { SessionLookup } from './chain/session-lookup.ts'

const { tools, held } = observedTools()
const chain = await startChain()
const proxy = await startRpcProxy(chain.deployment.rpc)
const node = await startTestNode(
  { ...chain, deployment: { ...chain.deployment, rpc: proxy.url } },
  { tools, services: [{}, { price: 0n }], settings: { maxFreeCalls: 2 } },
)
afterAll(() => node.stop().then(proxy.stop).then(chain.stop))

const free = (name: string, args: unknown) => node.call(name, args, undefined, undefined, node.services[1])
const countOf = (method: string) => proxy.methods.filter((each) => each === method).length

/** Sends the start of a request, and gathers what comes back. */
function begin(url: string, ...parts: (string | Buffer)[]) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {})
  const sender = { heard: '', closed: once(socket, 'close').catch(() => {}), socket }
  socket.on('data', (chunk) => (sender.heard += chunk))
  for (const part of parts) socket.write(part)
  onTestFinished(() => void socket.destroy())
  return sender
}

const head = (length: number) => `POST /mcp HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-length: ${length}\r\n\r\n`

test('5 MB of arguments are ordinary, and millions of empty arrays are refused before they are built', async () => {
  const text = '[{'.repeat(2_500_000)
  expect((await free('echo', { text })).result.content[0].text === text).toBe(true)
  const swarm = `[${'[],'.repeat(1_000_000)}[]]`
  expect(await node.post('/mcp', swarm)).toMatchObject({
    status: 413,
    body: { error: { message: expect.stringContaining('objects and arrays') } },
  })
  expect((await free('echo', `{"text":"a","swarm":${swarm}}`)).error.code).toBe(codes.invalidParams)
})

test('uploads that stall are dropped, oldest first, to make room for one that does not', async () => {
  const most = Buffer.alloc(15 * 1024 * 1024, ' ')
  const stalled = []
  for (let count = 0; count < 18; count++) {
    const sender = begin(node.url, head(most.length + 1))
    await new Promise((resolve) => sender.socket.write(most, resolve))
    stalled.push(sender)
  }
  expect((await free('wordcount', { text: 'word '.repeat(1_000_000) })).result.content[0].text).toBe(
    '1000000',
  )
  await expect.poll(() => stalled[0].heard, { timeout: 20_000 }).toMatch(/^HTTP\/1.1 429.*"code":429/s)
  expect(stalled[17].heard).toBe('')
})

test('headers or a body that never finish are cut off', async () => {
  const strict = await startTestNode(chain, { settings: { requestSeconds: 0.2 } })
  onTestFinished(strict.stop)
  const slow = [begin(strict.url, 'POST /mcp HTTP/1.1\r\n'), begin(strict.url, head(10), '{')]
  await Promise.all(slow.map(({ closed }) => closed))
  for (const { heard } of slow) expect(heard).toMatch(/^HTTP\/1.1 408/)
})

test('a free service runs only so many calls at once', async () => {
  const running = ['a', 'b'].map((label) => free('hold', { label }))
  await expect.poll(() => held.size, { timeout: 20_000 }).toBe(2)
  expect((await free('echo', { text: 'a' })).error.code).toBe(codes.busy)
  for (const release of held.values()) release()
  await Promise.all(running)
  expect((await free('echo', { text: 'a' })).result).toBeDefined()
})

test('a refusal takes no stack trace, and other errors keep theirs', () => {
  expect(new RpcError(codes.busy, 'busy').stack).not.toContain('\n')
  expect(new Error('fault').stack).toContain('\n')
})

test("forged vouchers for a smart wallet's session cost a bounded number of reads, however many come at once", async () => {
  const session = await chain.session({ buyer: await chain.smartWallet(), service: node.service })
  const forged = await chain.voucher(person(), session.id, 1000n)
  const [calls, codeReads] = [countOf('eth_call'), countOf('eth_getCode')]
  const answers = await Promise.all(
    Array.from({ length: 250 }, () => node.call('echo', { text: 'a' }, forged)),
  )
  expect(new Set(answers.map(({ error }) => error.code))).toEqual(
    new Set([codes.paymentRequired, codes.busy]),
  )
  expect(countOf('eth_call') - calls).toBeLessThan(200)
  expect(countOf('eth_getCode') - codeReads).toBeLessThan(10)
})

test("going through other operators' old sessions is cut short, and a new session is still found", async () => {
  const session = await chain.session({ buyer: await chain.buyer(), service: node.service })
  const stored = await chain.client.readContract({
    address: chain.domain.paymentManager,
    abi,
    functionName: 'getSession',
    args: [session.id],
  })
  let reads = 0
  const client = {
    async readContract({ functionName, args }: { functionName: string; args?: bigint[] }) {
      if (functionName === 'sessionCount') return 100_000n
      reads++
      return args?.[0] === 100_000n ? stored : { ...stored, operator: chain.deployer.address }
    },
  }
  const follower = { head: 1, glimpse: async () => 1n } as Follower
  const lookup = new SessionLookup({ ...chain, client } as never, follower, session.operator)
  const found = await Promise.allSettled(Array.from({ length: 2000 }, (_, n) => lookup.find(BigInt(n + 1))))
  expect(found.at(-1)).toMatchObject({ reason: { code: codes.busy } })
  expect(reads).toBeLessThan(400)
  expect((await lookup.find(100_000n))?.session.operator).toBe(session.operator)
})

test("once strangers' bad x402 payments have used up their reads, only a known payer's reach the chain", async () => {
  const url = X402.url(node.service.endpoint, 'echo')
  const [known, broke] = [await chain.buyer(), person()]
  const pay = async (payer: typeof known) =>
    (await postPaid(url, { text: 'a' }, await paymentFor(url, payer))).status
  expect([await pay(known), await pay(broke)]).toEqual([200, 402])

  const { take } = Allowance.prototype
  // The real allowance, emptied just before it is asked.
  const spent = vi.spyOn(Allowance.prototype, 'take').mockImplementation(function (this: Allowance, key) {
    for (let uses = 0; key === 'strangers' && uses < 2000; uses++) this.use(key)
    return take.call(this, key)
  })
  onTestFinished(() => spent.mockRestore())
  const estimates = countOf('eth_estimateGas')
  expect(await pay(broke)).toBe(429)
  expect(countOf('eth_estimateGas')).toBe(estimates)
  expect(await pay(known)).toBe(200)
})
