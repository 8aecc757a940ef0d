import { createWalletClient, http, parseGwei } from 'viem'
import { afterAll, afterEach, describe, expect, it } from 'vitest'
import * as Accounts from '../../sdk/chain/Accounts.ts'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import type * as Chain from '../../sdk/chain/Chain.ts'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import * as Facilitator from '../../sdk/chain/Facilitator.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Token from '../../sdk/chain/Token.ts'
import { startBundler } from '../../test/bundler.ts'
import { type Person, startChain } from '../../test/chain.ts'
import { createDatabase } from '../../test/database.ts'
import { serveFacilitator } from '../../test/facilitator.ts'
import { listen } from '../../test/loopback.ts'
import type { Environment } from '../environment.ts'
import { runWorker } from '../worker.ts'
import type { Options } from './facilitator.ts'

const [t, { db, ...database }] = await Promise.all([startChain(), createDatabase()])
const service = await t.service()
const bundler = await startBundler(t)
const running = new Set<() => Promise<void>>()
const patiently = { timeout: 30_000 }

async function start(options: Partial<Options> = {}) {
  const served = await serveFacilitator(t, db, { waitMs: 0, onError() {}, ...options })
  running.add(served.stop)
  return { ...served.client, stop: () => running.delete(served.stop) && served.stop() }
}

afterEach(async () => {
  await t.test.setAutomine(true)
  for (const stop of running) await stop()
  running.clear()
})
afterAll(() => Promise.all([t.stop(), database.stop(), bundler.stop()]))

const order = (terms: Partial<Sessions.Terms> = {}) =>
  Sessions.order(t, { serviceId: service.id, deposit: 100_000n, maxPrice: 1000n, ...terms })
/** Sends a call that the next block puts ahead of the facilitator's. */
const overtake = (account: Person, call: Chain.Call) =>
  createWalletClient({ account, transport: http(t.deployment.rpc) }).sendTransaction({
    ...call,
    chain: null,
    gas: 500_000n,
    maxFeePerGas: parseGwei('200'),
    maxPriorityFeePerGas: parseGwei('100'),
  })
const mine = () => t.test.mine({ blocks: 1 })

describe('a slow transaction', () => {
  it('is pending, is found again after a restart, and deposits once', async () => {
    const [signer, placed, first] = await Promise.all([t.buyer(), order(), start()])
    await t.test.setAutomine(false)
    const pending = await first.open({ signer }, placed)
    expect(pending).toMatchObject({ status: 'pending', txHash: expect.any(String) })
    expect(await Sessions.find(t, signer.address, placed)).toBe('pending')

    await first.stop()
    const second = await start()
    expect(await second.open({ signer }, placed)).toEqual(pending)
    await mine()
    expect(await second.wait(pending)).toEqual({ ...pending, status: 'confirmed' })
    expect(await Token.balance(t, signer.address)).toBe(1_000_000_000n - 100_000n)
  })

  it("is seen to its end by the marketplace's worker, with no further request", async () => {
    const [signer, placed, first] = await Promise.all([t.buyer(), order(), start()])
    await t.test.setAutomine(false)
    const { id } = await first.open({ signer }, placed)
    await first.stop()
    await mine()

    const facilitatorKey = DevKeys.key(t.deployment, 'facilitator')
    const env = { deployment: t.deployment, databaseUrl: database.url, facilitatorKey } as Environment
    const stopping = new AbortController()
    const worker = runWorker({ env, db, chain: t }, stopping.signal)
    await expect
      .poll(async () => (await db.relayJob.findUnique({ where: { id } }))?.status, patiently)
      .toBe('confirmed')
    stopping.abort()
    await worker
  })

  it('is confirmed when a copy of it lands first', async () => {
    const [signer, placed, facilitator] = await Promise.all([t.buyer(), order(), start()])
    await t.test.setAutomine(false)
    const pending = await facilitator.open({ signer }, placed)
    const copy = await overtake(signer, await Sessions.gaslessOpenCall(t, signer, placed))
    await mine()
    expect(await facilitator.wait(pending)).toMatchObject({ status: 'confirmed', txHash: copy })
  })

  it('fails with the reason when the money or the key goes first', async () => {
    const [signer, emptied, revoked] = [await t.buyer(), await t.budget(), await t.budget()]
    const facilitator = await start()
    await t.test.setAutomine(false)
    const pending = []
    for (const payer of [
      { signer },
      ...[emptied, revoked].map(({ key, account }) => ({ signer: key, account })),
    ]) {
      pending.push(await facilitator.open(payer, await order({ signer: payer.signer.address })))
    }
    await overtake(signer, Token.transferCall(t, t.operator.address, 1_000_000_000n))
    await overtake(emptied.owner, Accounts.withdrawCall(t, emptied.account, 10_000_000n))
    await overtake(revoked.owner, Accounts.revokeCall(revoked.account, revoked.key.address))
    await mine()
    expect(await Promise.all(pending.map((outcome) => facilitator.wait(outcome)))).toMatchObject([
      { status: 'failed', reason: "The payer doesn't hold enough USDC." },
      { status: 'failed', reason: "The payer doesn't hold enough USDC." },
      { status: 'failed', reason: 'This key was revoked. Connect a new one.' },
    ])
  })
})

describe('the queue', () => {
  it('sends a job that a crash left unsent, with nobody asking', async () => {
    const [signer, placed, first] = await Promise.all([t.buyer(), order(), start()])
    await t.test.setAutomine(false)
    const { id, txHash } = await first.open({ signer }, placed)
    await first.stop()
    await t.test.dropTransaction({ hash: txHash as `0x${string}` })
    const nonce = await t.client.getTransactionCount(DevKeys.account(t.deployment, 'facilitator'))
    await db.relayTransaction.deleteMany({ where: { nonce } })
    await db.relayJob.update({ where: { id }, data: { txHash: null } })
    await t.test.setAutomine(true)

    await start()
    await expect
      .poll(() => Sessions.find(t, signer.address, placed), patiently)
      .toMatchObject({ status: 'open' })
  })

  it('is shared by two processes with no nonce clash', async () => {
    const [signer, one, two] = await Promise.all([t.buyer(), start(), start()])
    const opens = Array.from({ length: 10 }, async (_, n) => {
      const facilitator = n % 2 ? one : two
      return (await one.wait(await facilitator.open({ signer }, await order()))).status
    })
    expect(await Promise.all(opens)).toEqual(Array(10).fill('confirmed'))
    expect(await Token.balance(t, signer.address)).toBe(1_000_000_000n - 1_000_000n)
  })
})

describe('a standard bundler', () => {
  it("carries a key's operations, those it first turned away too", async () => {
    const [{ account, key }, facilitator] = await Promise.all([
      t.budget(),
      start({ bundlerUrl: bundler.url }),
    ])
    const sent = () => t.client.getTransactionCount(DevKeys.account(t.deployment, 'facilitator'))
    const before = await sent()
    const opening = async () =>
      facilitator.open({ signer: key, account }, await order({ signer: key.address }))
    const pending = await Promise.all([opening(), opening(), opening()])
    expect(bundler.pool.size).toBe(2)

    await bundler.bundle()
    await expect.poll(() => bundler.pool.size, patiently).toBe(1)
    await bundler.bundle()
    for (const outcome of pending)
      expect(await facilitator.wait(outcome)).toMatchObject({ status: 'confirmed' })
    expect(await Budgets.get(t, account, key.address)).toMatchObject({ locked: 300_000n })
    expect(await sent()).toBe(before)
  })

  it('that never sends an operation makes it fail once it can no longer land', async () => {
    const [{ account, key }, facilitator] = await Promise.all([
      t.budget(),
      start({ bundlerUrl: bundler.url }),
    ])
    const placed = await order({ signer: key.address })
    const pending = await facilitator.open({ signer: key, account }, placed)
    await t.travel(700)
    expect(await facilitator.wait(pending)).toMatchObject({
      status: 'failed',
      reason: expect.stringContaining('in time'),
    })
    expect(await Sessions.find(t, account, placed)).toBe('lapsed')
    await expect(bundler.bundle()).rejects.toThrow('expired')
    bundler.pool.clear()
  })

  it("can't charge past the cap, and its URL isn't shown when it is down", async () => {
    const [{ key, owner }, down] = await Promise.all([
      t.budget(),
      listen(async () => new Response(null, { status: 403 })),
    ])
    const [greedy, broken] = [
      await start({ bundlerUrl: bundler.url }),
      await start({ bundlerUrl: `${down.url}/secret` }),
    ]
    running.add(down.stop)
    bundler.state.preVerificationGas = 50_000_000
    await expect(greedy.revoke(owner, key.address)).rejects.toThrow('pays at most')
    await expect(broken.revoke(owner, key.address)).rejects.toThrow(
      new Facilitator.RefusedError(
        "The facilitator's bundler didn't take the operation: it gave no answer.",
        503,
      ),
    )
  })
})

it('a client tells no answer from a refusal', async () => {
  const gateway = await listen(async () => new Response('Bad gateway', { status: 502 }))
  const client = Facilitator.client(t, gateway)
  await expect(client.status('any')).rejects.toThrow(Facilitator.UnreachableError)
  await gateway.stop()
  await expect(client.status('any')).rejects.toThrow(Facilitator.UnreachableError)
})
