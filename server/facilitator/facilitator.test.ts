import { concat, custom, type Hex, numberToHex, size, zeroHash } from 'viem'
import { afterAll, describe, expect, it } from 'vitest'
import * as Accounts from '../../sdk/chain/Accounts.ts'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import * as Facilitator from '../../sdk/chain/Facilitator.ts'
import * as Fees from '../../sdk/chain/Fees.ts'
import * as Ratings from '../../sdk/chain/Ratings.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Token from '../../sdk/chain/Token.ts'
import type { Session } from '../../sdk/protocol/Session.ts'
import { person, startChain } from '../../test/chain.ts'
import { createDatabase } from '../../test/database.ts'
import { serveFacilitator } from '../../test/facilitator.ts'
import { type Options, startFacilitator } from './facilitator.ts'

const [t, database] = await Promise.all([startChain(), createDatabase()])
const service = await t.service()
const served = await serveFacilitator(t, database.db)
const { client } = served

afterAll(async () => {
  await served.stop()
  await Promise.all([t.stop(), database.stop()])
})

const order = (terms: Partial<Sessions.Terms> = {}) =>
  Sessions.order(t, { serviceId: service.id, deposit: 100_000n, maxPrice: 1000n, ...terms })
const sent = () => t.client.getTransactionCount(DevKeys.account(t.deployment, 'facilitator'))
const post = (path: string, body: unknown) =>
  fetch(`${served.url}/${path}`, {
    method: 'POST',
    body: typeof body === 'string' ? body : JSON.stringify(body),
  })

async function open(payer: Facilitator.Payer, deposit = 100_000n) {
  const placed = await order({ signer: payer.signer.address, deposit })
  expect(await client.wait(await client.open(payer, placed))).toMatchObject({ status: 'confirmed' })
  return (await Sessions.find(t, payer.account ?? payer.signer.address, placed)) as Session
}

async function withFacilitator(
  options: Partial<Options>,
  work: (client: Facilitator.Client) => Promise<void>,
) {
  const other = await serveFacilitator(options.chain ?? t, database.db, options)
  await work(other.client).finally(other.stop)
}

/** The chain through an RPC that is a block behind until it has been asked for its head `stale` times. */
function lagging() {
  const state = { stale: 0 }
  async function request({ method, params }: { method: string; params: unknown[] }) {
    if (state.stale === 0) return t.client.request({ method, params } as never)
    const behind = numberToHex((await t.client.getBlockNumber()) - 1n)
    if (method !== 'eth_blockNumber') {
      return t.client.request({
        method,
        params: params?.map((each) => (each === 'latest' ? behind : each)),
      } as never)
    }
    state.stale--
    return behind
  }
  return { chain: Chain.connect(t.deployment, custom({ request })), state }
}

it('what has landed is read back, even through an RPC that is a block behind', async () => {
  const [{ chain, state }, owner, key] = [lagging(), await t.buyer(), person()]
  const behind = Facilitator.client(chain, { url: served.url })
  const outcome = await behind.grant(owner, key.address, { budget: 1_000_000n })
  state.stale = 3
  await behind.wait(outcome)
  expect(await Token.balance(chain, owner.address)).toBe(999_000_000n)

  state.stale = 8
  await Chain.send(chain, owner, Token.transferCall(chain, key.address, 5n))
  expect(await Token.balance(chain, key.address)).toBe(5n)
})

describe('a buyer with no ETH', () => {
  it('opens, rates and reclaims', async () => {
    const signer = await t.buyer({ eth: 0n })
    const [used, abandoned] = [await open({ signer }), await open({ signer })]
    await t.settle(await t.voucher(signer, used.id, 3000n))
    expect(await client.rate({ signer }, used.id, 80)).toMatchObject({ status: 'confirmed' })
    expect(await Ratings.isRated(t, used.id)).toBe(true)
    await expect(client.rate({ signer }, used.id, 10)).rejects.toThrow('already been rated')

    await expect(client.reclaim({ signer }, abandoned.id)).rejects.toThrow("can't be reclaimed before")
    await t.travel(6 * 3600)
    expect(await client.reclaim({ signer }, abandoned.id)).toMatchObject({ status: 'confirmed' })
    expect(await Token.balance(t, signer.address)).toBe(1_000_000_000n - 3000n)
  })

  it('can be a smart wallet', async () => {
    const signer = await t.smartWallet()
    const session = await open({ signer })
    await t.settle(await t.voucher(signer, session.id, 1000n))
    expect(await client.rate({ signer }, session.id, 100)).toMatchObject({ status: 'confirmed' })
  })

  it('deposits once, however often and in whatever spelling an order is sent', async () => {
    const signer = await t.buyer({ eth: 0n })
    const { to, data } = await Sessions.gaslessOpenCall(t, signer, await order())
    const before = await sent()
    const copies = (['0x', '0x', '0x00', '0x0000'] as const).map((tail) => concat([data as Hex, tail]))
    const answers = await Promise.all(copies.map(async (data) => (await post('calls', { to, data })).json()))
    answers.push(await (await post('calls', { to, data })).json())
    expect(answers).toEqual(Array(5).fill({ ...answers[0], status: 'confirmed' }))
    expect(await sent()).toBe(before + 1)
    expect(await Token.balance(t, signer.address)).toBe(1_000_000_000n - 100_000n)
  })
})

describe('an account', () => {
  it('is made, topped up, limited, revoked and emptied by an owner with no ETH', async () => {
    const [owner, key] = [await t.buyer({ eth: 0n, usdc: 9_000_000n }), person()]
    const account = await Budgets.accountOf(t, owner.address)
    const budget = () => Budgets.get(t, account, key.address)

    await client.grant(owner, key.address, { budget: 5_000_000n })
    await client.topUp(owner, key.address, 2_000_000n)
    expect(await budget()).toMatchObject({ available: 7_000_000n, balance: 7_000_000n })
    await client.setLimits(owner, key.address, { budget: 7_000_000n, dailyCap: 50_000n })
    await expect(open({ signer: key, account })).rejects.toThrow('daily cap has only $0.05 left')
    const session = await open({ signer: key, account }, 50_000n)

    await client.revoke(owner, key.address)
    await expect(open({ signer: key, account }, 1000n)).rejects.toThrow('revoked')
    await t.travel(6 * 3600)
    await client.reclaim({ signer: key, account }, session.id)
    await client.withdraw(owner, 7_000_000n)
    expect(await Token.balance(t, owner.address)).toBe(9_000_000n)
  })

  it('can belong to a smart wallet', async () => {
    const [owner, key] = [await t.smartWallet(), person()]
    await client.grant(owner, key.address, { budget: 1_000_000n })
    expect(await client.revoke(owner, key.address)).toMatchObject({ status: 'confirmed' })
  })

  it("lets a key open in parallel, and spend its refunds to the budget's last unit", async () => {
    const { account, key } = await t.budget({ budget: 26_000n })
    const payer = { signer: key, account }
    const sessions = await Promise.all(Array.from({ length: 26 }, () => open(payer, 1000n)))
    expect(await Budgets.get(t, account, key.address)).toMatchObject({ locked: 26_000n, free: 0n })
    await expect(open(payer, 1000n)).rejects.toThrow('budget has only $0.00 left')

    const vouchers = sessions.map(({ id }) => ({ sessionId: id, cumulativeAmount: 0n, signature: zeroHash }))
    await Chain.send(t, t.hotKey, Sessions.settleBatchCall(t, vouchers))
    const whole = await open(payer, 26_000n)
    await t.settle(await t.voucher(key, whole.id, 2000n))
    expect(await client.rate(payer, whole.id, 90)).toMatchObject({ status: 'confirmed' })

    await expect(open(payer)).rejects.toThrow('budget has only $0.024 left')
    const abandoned = await open(payer, 24_000n)
    await t.travel(6 * 3600)
    await client.reclaim(payer, abandoned.id)
    expect(await Budgets.get(t, account, key.address)).toMatchObject({
      spent: 2000n,
      free: 24_000n,
      uncredited: [],
    })
  })

  it("answers a key's repeated order with the first job", async () => {
    const { account, key } = await t.budget()
    const placed = await order({ signer: key.address })
    const first = await client.open({ signer: key, account }, placed)
    expect(await client.open({ signer: key, account }, placed)).toEqual(first)
    expect(await Budgets.get(t, account, key.address)).toMatchObject({ locked: 100_000n })
  })
})

describe('refusals', () => {
  it('send nothing for a call that is not ours or would revert', async () => {
    const { account, key, owner } = await t.budget()
    const [poor, stranger] = [await t.buyer({ usdc: 0n }), person()]
    const operation = async (signer: Chain.Signer, call: Chain.Call) => {
      const signed = await Accounts.sign(t, signer, call)
      return post('operations', { ...signed, nonce: `${signed.nonce}` })
    }
    const forger = { ...stranger, address: key.address }
    const opening = await Accounts.openCall(t, account, await order({ signer: key.address }))
    const otherToken = {
      ...t,
      deployment: { ...t.deployment, contracts: { ...t.deployment.contracts, usdc: account } },
    }
    const before = await sent()

    const cases: [Promise<Response>, number, string][] = [
      [post('calls', Token.transferCall(t, stranger.address, 0n)), 403, 'pays gas only'],
      [post('calls', Sessions.settleBatchCall(t, [])), 403, 'pays gas only'],
      [post('calls', Ratings.rateCall(t, 1n, 1)), 403, 'pays gas only'],
      [post('calls', Accounts.createCall(t, stranger.address)), 403, 'pays gas only'],
      [post('calls', Accounts.reclaimCall(account, 1n)), 403, 'pays gas only'],
      [post('calls', await Accounts.topUpCall(t, stranger, key.address, 1n)), 403, 'pays gas only'],
      [
        post('calls', await Accounts.fundAndGrantCall(t, poor, key.address, { budget: 0n })),
        422,
        'more than $0',
      ],
      [post('calls', Sessions.reclaimCall(t, 999n)), 422, 'no session 999'],
      [
        post('calls', await Sessions.gaslessOpenCall(t, poor, await order())),
        422,
        "doesn't hold enough USDC",
      ],
      [operation(key, Accounts.withdrawCall(t, account, 1n)), 422, 'can only open, rate and reclaim'],
      [operation(owner, Accounts.withdrawCall(otherToken, account, 1n)), 403, 'pays gas only'],
      [operation(owner, { ...Token.transferCall(t, account, 0n), to: account }), 403, 'pays gas only'],
      [operation(stranger, opening), 422, 'no budget on that account'],
      [operation(forger, opening), 422, "signature isn't the payer's"],
      [operation(key, { ...opening, to: stranger.address }), 422, 'no Farebox account'],
      [post('calls', '{'), 400, 'not JSON'],
      [post('calls', { to: 'me', data: '0x1' }), 400, 'to: expected a 0x address'],
      [post('operations', { account, nonce: '9'.repeat(78), callData: '0x', signature: '0x' }), 400, 'nonce'],
      [post('calls', { to: account, data: `0x${'00'.repeat(20_000)}` }), 413, 'at most 32768 bytes'],
      [post('anything', {}), 404, 'POST /calls'],
      [fetch(`${served.url}/jobs/none`), 404, 'no such job'],
    ]
    for (const [pending, status, words] of cases) {
      const response = await pending
      expect([response.status, (await response.json()).refused]).toEqual([
        status,
        expect.stringContaining(words),
      ])
    }
    expect(await sent()).toBe(before)
  })

  it('cap gas per call, per owner and per day', async () => {
    const [signer, other] = [await t.buyer(), await t.buyer()]
    await withFacilitator({ caps: { perCall: 100_000n } }, async (capped) => {
      await expect(capped.open({ signer }, await order())).rejects.toThrow('at most 100000 a call')
    })
    await withFacilitator({ caps: { perOwnerDay: 1_125_000n } }, async (capped) => {
      const orders = await Promise.all([order(), order(), order(), order(), order()])
      const results = await Promise.allSettled(orders.map((placed) => capped.open({ signer }, placed)))
      const refusals = results.flatMap((result) =>
        result.status === 'rejected' ? [result.reason.status] : [],
      )
      expect(refusals).toEqual([429, 429, 429])
      expect(await capped.open({ signer: other }, await order())).toMatchObject({ status: 'confirmed' })
    })
    await withFacilitator({ caps: { perDay: 1_000_000n } }, async (capped) => {
      await expect(capped.open({ signer: other }, await order())).rejects.toThrow('for everyone is used up')
    })
  })

  it("count a rollup's data fee, which padding raises, and have the paymaster pay it back", async () => {
    // Returns 2^40 wei, as much as about 1,000 gas, for each byte that it is asked about.
    await t.test.setCode({ address: Fees.oracle, bytecode: '0x60043560281b5f5260205ff3' })
    const [signer, { account, key }] = [await t.buyer(), await t.budget()]
    const facilitator = DevKeys.account(t.deployment, 'facilitator')
    const chain = Chain.connect(t.deployment)
    const rollup = await serveFacilitator(chain, database.db, { caps: { perOwnerDay: 5_000_000n } })
    try {
      const call = await Sessions.gaslessOpenCall(t, signer, await order())
      const send = (data: unknown) =>
        fetch(`${rollup.url}/calls`, { method: 'POST', body: JSON.stringify({ ...call, data }) })
      expect((await send(call.data + 'ab'.repeat(12_000))).status).toBe(429)
      expect((await send(call.data)).status).toBe(200)

      const before = await t.client.getBalance(facilitator)
      const placed = await order({ signer: key.address })
      const { txHash } = await rollup.client.open({ signer: key, account }, placed)
      const { input } = await t.client.getTransaction({ hash: txHash as Hex })
      // This chain takes no data fee, so the key keeps what it was paid for one.
      const kept = (await t.client.getBalance(facilitator)) - before
      expect(kept).toBeGreaterThan(((await Fees.dataFee(chain.client, size(input))) * 9n) / 10n)
    } finally {
      await rollup.stop()
      await t.test.setCode({ address: Fees.oracle, bytecode: '0x' })
    }
  })

  it('leave an owner gas to revoke a key that used all of its own', async () => {
    const { account, key, owner } = await t.budget()
    await withFacilitator({ caps: { perOwnerDay: 1_500_000n } }, async (capped) => {
      const opening = async () => capped.open({ signer: key, account }, await order({ signer: key.address }))
      await opening()
      await expect(opening()).rejects.toThrow('used up')
      expect(await capped.revoke(owner, key.address)).toMatchObject({ status: 'confirmed' })
    })
  })

  it("keep gas for revoking a working key when strangers have used up the day's", async () => {
    const [{ key, owner }, signer] = [await t.budget(), await t.buyer()]
    const day = Math.floor(Date.now() / 86_400_000)
    const full = { day, payer: '*', gas: 800_000_000n }
    await database.db.relayGas.upsert({
      where: { day_payer: { day, payer: '*' } },
      create: full,
      update: full,
    })
    await withFacilitator({ caps: { perDay: 1_000_000_000n } }, async (capped) => {
      await expect(capped.open({ signer }, await order())).rejects.toThrow('for everyone is used up')
      await expect(capped.revoke(owner, person().address)).rejects.toThrow('for everyone is used up')
      expect(await capped.revoke(owner, key.address)).toMatchObject({ status: 'confirmed' })
      await expect(capped.revoke(owner, key.address)).rejects.toThrow('for everyone is used up')
    })
  })

  it('say when the facilitator has no ETH, or no chain', async () => {
    const call = await Sessions.gaslessOpenCall(t, await t.buyer(), await order())
    const refusal = async (options: Partial<Options>) => {
      const broken = startFacilitator({
        chain: t,
        db: database.db,
        key: person().key,
        onError() {},
        ...options,
      })
      const response = await broken.handle(
        new Request(`${served.url}/calls`, { method: 'POST', body: JSON.stringify(call) }),
      )
      await broken.stop()
      return [response.status, (await response.json()).refused]
    }
    const gone = custom({ request: () => Promise.reject(new Error('secret')) }, { retryCount: 0 })
    expect(await refusal({})).toEqual([503, expect.stringContaining('out of ETH')])
    expect(await refusal({ chain: Chain.connect(t.deployment, gone) })).toEqual([
      503,
      "The facilitator can't reach the chain or its database. Try again shortly.",
    ])
  })
})

describe('the faucet', () => {
  it('gives USDC and gas', async () => {
    const { address } = person()
    await client.faucet(address)
    expect(await Token.balance(t, address)).toBe(100_000_000n)
    expect(await t.client.getBalance({ address })).toBe(10n ** 18n)
  })

  it('and the development key are refused off the local chain', async () => {
    const chain = { ...t, deployment: { ...t.deployment, chainId: 8453 } }
    const key = DevKeys.key(t.deployment, 'facilitator')
    expect(() => startFacilitator({ chain, db: database.db, key })).toThrow(DevKeys.NotLocalError)
    await withFacilitator({ chain, key: person().key }, async (elsewhere) => {
      await expect(elsewhere.faucet(person().address)).rejects.toThrow(Facilitator.RefusedError)
    })
  })
})
