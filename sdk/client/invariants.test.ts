import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { observedTools, quick, temporaryHome } from '../../test/buyer.ts'
import { person, startChain, type TestChain } from '../../test/chain.ts'
import { startHostileNode, tricks } from '../../test/hostile-node.ts'
import { startTestNode, type TestNode } from '../../test/node.ts'
import * as Token from '../chain/Token.ts'
import { fileJournal } from '../system/file-journal.ts'
import { loadNativeCrypto } from '../system/native-crypto.ts'
import type { Receipt } from './call.ts'
import { CallError } from './call-error.ts'
import { type ClientOptions, createClient } from './client.ts'
import { type Journal, type Json, memoryJournal } from './journal.ts'
import { walletFunder } from './wallet-funder.ts'

const price = 1000n
const funds = 1_000_000_000n
const seeds = Array.from({ length: Number(process.env.FAREBOX_SEEDS ?? 3) }, (_, index) => index + 1)
const { tools, runs } = observedTools()
let chain: TestChain
let node: TestNode

beforeAll(async () => {
  chain = await startChain()
  node = await startTestNode(chain, { tools })
})
afterAll(async () => {
  await node.stop()
  await chain.stop()
})

function dice(seed: number): () => number {
  const rolls = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 20_000 })
  let next = 0
  return () => (rolls[next++ % rolls.length] ?? 0) / 10_000
}

async function optionsFor(journal: Journal): Promise<ClientOptions> {
  const { deployment } = chain
  const funder = walletFunder({ deployment, wallet: await chain.buyer(), signerKey: person().key })
  // Avoiding a node would end each run at its first fault.
  const forgiving: Journal = {
    ...journal,
    get: async (key) => (key.startsWith('avoided/') ? undefined : journal.get(key)),
  }
  return {
    deployment,
    funder,
    journal: forgiving,
    fetch,
    crypto: await loadNativeCrypto(),
    rate: false,
    deposit: 12n * price,
    maxSessions: 3,
  }
}

/**
 * A client as a process that may die just before or after any write, request or deposit, and does nothing
 * from then on. Its network loses requests and answers.
 */
function mortal(options: ClientOptions, roll: () => number) {
  let die = (_how: 'died') => {}
  const death = new Promise<'died'>((resolve) => {
    die = resolve
  })
  let isDead = false
  async function mayDie(chance: number) {
    isDead ||= roll() < chance
    if (isDead) die('died')
    if (isDead) await new Promise(() => {})
    else if (roll() < 0.2) await sleep(roll() * 3)
  }
  const fragile =
    <Args extends unknown[], Result>(chance: number, work: (...args: Args) => Promise<Result>) =>
    async (...args: Args) => {
      await mayDie(chance)
      const result = await work(...args)
      await mayDie(chance)
      return result
    }
  const client = createClient({
    ...options,
    timing: { ...quick, lease: 150 },
    journal: {
      ...options.journal,
      list: fragile(0, options.journal.list),
      update: fragile(0.02, options.journal.update),
    },
    funder: { ...options.funder, open: fragile(0.15, options.funder.open) },
    fetch: fragile(0.06, async (url, init) => {
      if (roll() < 0.1) throw new Error('the request was lost')
      const response = await fetch(url, init)
      const body = await response.text()
      if (roll() < 0.15) throw new Error('the answer was lost')
      return new Response(body, response)
    }),
  })
  return { client, death }
}

/** Four workers make their calls through one journal on disk, starting a new process after each death. */
async function storm(seed: number, keyed: boolean) {
  const roll = dice(seed)
  const home = temporaryHome()
  const options = await optionsFor(fileJournal<Json>(home))
  const receipts = new Map<string, Receipt>()
  let deaths = 0
  await Promise.all(
    [0, 1, 2, 3].map(async (worker) => {
      let process = mortal(options, roll)
      for (let step = 0; step < 12; step++) {
        const label = `${roll() < 0.15 ? 'fail' : 'call'} ${seed} ${keyed} ${worker} ${step}`
        if (worker === 0 && step === 6) await node.restart()
        while (!receipts.has(label)) {
          const call = process.client.call(
            node.service.id,
            'tally',
            { label },
            { idempotencyKey: keyed ? label : undefined },
          )
          const outcome = await Promise.race([call, process.death]).catch((error) => {
            if (['unanswered', 'unreachable'].includes(error.code)) return 'again' as const
            throw error
          })
          if (outcome === 'died') [process, deaths] = [mortal(options, roll), deaths + 1]
          else if (outcome !== 'again') receipts.set(label, outcome)
        }
      }
    }),
  )
  const survivor = createClient(options)
  async function unsettled() {
    await survivor.settle()
    return (await survivor.sessions()).filter(({ finished }) => !finished)
  }
  await expect.poll(unsettled, { timeout: 30_000 }).toEqual([])
  expect(deaths).toBeGreaterThan(5)
  const served = [...receipts.keys()].filter((label) => label.startsWith('call'))
  const paid = funds - (await Token.balance(chain, options.funder.client))
  return { receipts, served, paid, sessions: await survivor.sessions() }
}

test.each(seeds)(
  'a retry never reruns a served call or pays twice, wherever a process dies (seed %i)',
  async (seed) => {
    const { receipts, served, paid, sessions } = await storm(seed, true)
    for (const label of served) {
      expect([runs.get(label), receipts.get(label)?.result.content[0]?.text]).toEqual([1, `${label} run 1`])
    }
    expect(paid).toBe(price * BigInt(served.length))
    for (const { spent, total } of sessions) expect(spent).toBe(total)
  },
)

test.each(seeds)(
  'with no keys, the total is the price of what ran, and a session loses one result at most (seed %i)',
  async (seed) => {
    const { served, paid, sessions } = await storm(seed, false)
    expect(paid).toBe(price * BigInt(served.reduce((count, label) => count + (runs.get(label) ?? 0), 0)))
    for (const { spent = 0n, total } of sessions) expect([0n, price]).toContain(spent - total)
  },
)

test.each(seeds)(
  'against any node, it signs for one result more than it received, at most (seed %i)',
  async (seed) => {
    const roll = dice(seed)
    const mischief = tricks.filter((trick) => trick !== 'flood')
    const hostile = await startHostileNode(chain, () =>
      roll() < 0.55 ? 'serve' : (mischief[Math.floor(roll() * mischief.length)] ?? 'fail'),
    )
    onTestFinished(hostile.stop)
    const client = createClient({
      ...(await optionsFor(memoryJournal())),
      timing: { ...quick, silence: 150 },
    })
    const received = new Map<bigint, bigint>()
    await Promise.all(
      [0, 1, 2].map(async () => {
        for (let step = 0; step < 14; step++) {
          const receipt = await client.call(hostile.service.id, 'bait', { step: step % 3 }).catch((error) => {
            expect(error).toBeInstanceOf(CallError)
          })
          const id = receipt?.voucher?.sessionId
          if (id) received.set(id, (received.get(id) ?? 0n) + 1n)
        }
      }),
    )
    expect(hostile.highest.size).toBeGreaterThan(2)
    for (const [id, { cumulativeAmount }] of hostile.highest) {
      expect(cumulativeAmount).toBeLessThanOrEqual(price * ((received.get(id) ?? 0n) + 1n))
    }
  },
)
