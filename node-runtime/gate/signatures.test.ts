import fc from 'fast-check'
import { type Hex, parseSignature, toHex } from 'viem'
import { afterAll, beforeAll, expect, test } from 'vitest'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import { person, startChain, type TestChain } from '../../test/chain.ts'
import { startTestNode, type TestNode } from '../../test/node.ts'

const order = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n
let chain: TestChain
let node: TestNode

beforeAll(async () => {
  chain = await startChain()
  node = await startTestNode(chain, { settings: { creditPerPayer: '0.003', creditPerNode: '0.005' } })
})
afterAll(async () => {
  await node.stop()
  await chain.stop()
})

const echo = (voucher) => node.call('echo', { text: 'a' }, voucher)

const forms: Record<string, (signature: Hex) => string> = {
  plain: (signature) => signature,
  upperCase: (signature) => `0x${signature.slice(2).toUpperCase()}`,
  upperCasePrefix: (signature) => signature.toUpperCase(),
  highS(signature) {
    const { r, s, yParity } = parseSignature(signature)
    return `${r}${toHex(order - BigInt(s), { size: 32 }).slice(2)}${yParity ? '1b' : '1c'}`
  },
  parityAsV: (signature) => `${signature.slice(0, -2)}0${parseSignature(signature).yParity}`,
  otherV: (signature) => `${signature.slice(0, -2)}${signature.endsWith('1b') ? '1c' : '1b'}`,
  compact: (signature) => signature.slice(0, -2),
  padded: (signature) => `${signature}00`,
}

test('whatever voucher the node accepts, the contract settles', async () => {
  const [buyer, pinned] = [await chain.buyer(), person()]
  const attempt = fc.record({
    signer: fc.constantFrom(pinned, pinned, pinned, buyer),
    amount: fc.bigInt(0n, 12_000n),
    form: fc.constantFrom('plain', ...Object.keys(forms)),
  })
  let accepted = 0
  const property = fc.asyncProperty(fc.array(attempt, { minLength: 12, maxLength: 12 }), async (attempts) => {
    const { id } = await chain.session({
      buyer,
      service: node.service,
      deposit: 10_000n,
      signer: pinned.address,
    })
    let served = 0n
    for (const { signer, amount, form } of attempts) {
      const voucher = await chain.voucher(signer, id, amount)
      const sent = { ...voucher, signature: forms[form](voucher.signature) as Hex }
      if (!(await echo(sent)).result) continue
      expect(await Sessions.acceptsVoucher(chain, sent)).toBe(true)
      served = amount
      accepted++
    }
    expect((await node.settle(id)).status).toBe(200)
    expect(await Sessions.get(chain, id)).toMatchObject({ status: 'settled', spent: served })
  })
  await fc.assert(property, { seed: 5, numRuns: 20 })
  expect(accepted).toBeGreaterThan(10)
})

test("a smart wallet's vouchers are credit, capped for the payer and the node, through a restart", async () => {
  const [first, second] = [await chain.smartWallet(), await chain.smartWallet()]
  const open = async (buyer) => (await chain.session({ buyer, service: node.service })).id
  const pay = async (signer, id: bigint, amount: bigint) =>
    (await echo(await chain.voucher(signer, id, amount))).error?.data.reason
  const [a, b, c] = [await open(first), await open(first), await open(second)]
  const usedUp = 'credit for contract signatures is used up'

  expect(await pay(person(), a, 1000n)).toBe('voucher not signed by session client')
  expect(await pay(first, a, 3000n)).toBeUndefined()
  await node.restart()
  expect(await pay(first, b, 1000n)).toBe(usedUp)
  expect(await pay(second, c, 3000n)).toBe(usedUp)
  expect(await pay(second, c, 2000n)).toBeUndefined()

  // Reaching the cap settles the session, which repays its loan.
  expect(await pay(first, a, 4000n)).toBe(usedUp)
  await expect.poll(() => pay(first, b, 1000n), { timeout: 20_000 }).toBeUndefined()
  expect(await Sessions.get(chain, a)).toMatchObject({ status: 'settled', spent: 3000n })
  await Promise.all([node.settle(b), node.settle(c)])
})

test("a smart wallet's pinned signer needs no credit", async () => {
  const [wallet, key] = [await chain.smartWallet(), person()]
  const { id } = await chain.session({ buyer: wallet, service: node.service, signer: key.address })
  expect((await echo(await chain.voucher(key, id, 50_000n))).result).toBeDefined()
  expect((await node.settle(id)).body.cumulativeAmount).toBe('50000')
})

test('a wallet that takes its voucher back costs no gas, and holds up no other settlement', async () => {
  const [wallet, buyer] = [await chain.smartWallet(), await chain.buyer()]
  const [revoked, honest] = [
    await chain.session({ buyer: wallet, service: node.service }),
    await chain.session({ buyer, service: node.service }),
  ]
  await echo(await chain.voucher(wallet, revoked.id, 1000n))
  await echo(await chain.voucher(buyer, honest.id, 1000n))
  await node.restart({ settings: { settleWaitSeconds: 1 } })
  const nonce = () => chain.client.getTransactionCount({ address: node.hotKey.address })
  const before = await nonce()
  await chain.test.setCode({ address: wallet.address, bytecode: '0x00' })
  expect((await node.settle(revoked.id)).status).toBe(202)
  await expect.poll(async () => (await node.settle(honest.id)).status, { timeout: 20_000 }).toBe(200)
  expect(await nonce()).toBe(before + 1)
  expect(node.logs.join('')).toContain('a wallet no longer honours its voucher')
})
