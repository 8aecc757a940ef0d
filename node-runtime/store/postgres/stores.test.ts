import { setTimeout } from 'node:timers/promises'
import pg from 'pg'
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { behavesAsAuthorityStore } from '../../../test/authority-store.ts'
import { createDatabase } from '../../../test/database.ts'
import { behavesAsVoucherStore, record } from '../../../test/voucher-store.ts'
import { createLogger } from '../../log.ts'
import { TooManyWaitingError } from '../turns.ts'
import type { Replicas } from '../voucher-store.ts'
import { postgresAuthorityStore } from './authority-store.ts'
import { connect } from './connection.ts'
import { openPostgresStorage } from './storage.ts'

const { url } = await createDatabase({ migrated: false })
const admin = new pg.Client(url)
await admin.connect()
afterAll(() => admin.end())
beforeEach(() => admin.query('DROP SCHEMA IF EXISTS farebox_node CASCADE').then(() => {}))

const log = createLogger('silent')
const open = (replicaLeaseSeconds = 30) => openPostgresStorage(url, { replicaLeaseSeconds }, log)

async function replica(leaseSeconds?: number) {
  const storage = await open(leaseSeconds)
  onTestFinished(storage.close)
  return { ...storage.vouchers, replicas: storage.vouchers.replicas as Replicas }
}

describe('vouchers', () => {
  behavesAsVoucherStore(async () => {
    let storage = await open()
    return {
      store: storage.vouchers,
      async reopen() {
        await storage.close()
        storage = await open()
        return storage.vouchers
      },
      destroy: () => storage.close(),
    }
  })
})

describe('authority', () => {
  behavesAsAuthorityStore(async (linkBytes) => {
    async function reopen() {
      const postgres = await connect(url, log)
      onTestFinished(postgres.close)
      return postgresAuthorityStore(postgres, linkBytes)
    }
    return { store: await reopen(), reopen }
  })
})

describe('two replicas', () => {
  test('that start together lose no update, whatever order they take sessions in', async () => {
    const stores = await Promise.all([replica(), replica()])
    const ids = [1n, 2n, 3n, 4n, 5n]
    const work = stores.flatMap((store, index) =>
      Array.from({ length: 10 }, () => (index ? ids.toReversed() : ids))
        .flat()
        .map((id) => store.turn(id, (turn) => turn.write(record(id, (turn.record?.served ?? 0n) + 1n)))),
    )
    await Promise.all(work)
    for (const id of ids) expect((await stores[0].read(id))?.served).toBe(20n)
  })

  test('hand a turn over, though its holder always has more to do', async () => {
    const [busy, other] = [await replica(), await replica()]
    let hasRun = false
    async function hog() {
      while (!hasRun) await busy.turn(1n, () => setTimeout(2))
    }
    const hogging = Promise.all([hog(), hog()])
    await other.turn(1n, async () => {
      hasRun = true
    })
    await hogging
  })

  test('renew the turns of long calls, which hold no connection', async () => {
    const [one, other] = [await replica(2), await replica()]
    const leases = async () =>
      (await admin.query('SELECT count(*)::int AS held, min(until) AS until FROM farebox_node.turns')).rows[0]
    let finish = () => {}
    const finished = new Promise<void>((resolve) => (finish = resolve))
    const calls = Array.from({ length: 50 }, (_, id) => one.reservations.turn(`${id}`, () => finished))
    await expect.poll(leases, { timeout: 20_000 }).toMatchObject({ held: 50 })
    const first = (await leases()).until
    await expect.poll(async () => (await leases()).until > first, { timeout: 20_000 }).toBe(true)
    await expect(other.reservations.turn('7', async () => {}, 0)).rejects.toBeInstanceOf(TooManyWaitingError)
    await one.turn(1n, (turn) => turn.write(record(1n)))
    finish()
    await Promise.all(calls)
  })

  test("refuse the late write of one whose lease ran out, and show it no other's response", async () => {
    const [paused, other] = [await replica(1000), await replica()]
    await paused.turn(1n, async (late) => {
      await admin.query("UPDATE farebox_node.turns SET until = now() - interval '1 second'")
      await other.turn(1n, (turn) => turn.write(record(1n, 1n), 'theirs'))
      await expect(late.write(record(1n, 7n), 'late')).rejects.toThrow(/lost its turn/)
      await expect(late.remove()).rejects.toThrow(/lost its turn/)
      await expect(late.response()).rejects.toThrow(/lost its turn/)
    })
    expect(await other.turn(1n, async (turn) => [turn.record?.served, await turn.response()])).toEqual([
      1n,
      'theirs',
    ])
  })

  test('have one settler, which hears of new sessions and closings but not of calls', async () => {
    const [one, other] = [await replica(), await replica()]
    expect([await one.replicas.news(), await other.replicas.news()]).toEqual(['all', undefined])
    await other.turn(1n, (turn) => turn.write(record(1n, 1n)))
    expect(await one.replicas.news()).toEqual([1n])
    await other.turn(1n, (turn) => turn.write(record(1n, 2n)))
    expect(await one.replicas.news()).toEqual([])
    await other.turn(1n, (turn) => turn.write({ ...record(1n, 2n), state: 'closing' }))
    expect(await one.replicas.news()).toEqual([1n])
    one.replicas.stepBack()
    await expect.poll(other.replicas.news).toBe('all')
    expect(await one.replicas.news()).toBeUndefined()
  })

  test('count stored and running loans against one cap', async () => {
    const [one, other] = [await replica(), await replica()]
    const caps = { creditPerPayer: 10n, creditPerNode: 100n }
    const lend = (store: typeof one, id: bigint, amount: bigint) =>
      store.replicas.lend(record(id).session, amount, caps)
    await one.turn(1n, (turn) => turn.write({ ...record(1n, 4n), revocable: true }))
    await one.turn(2n, async () => {
      expect(await lend(one, 2n, 5n)).toBe(true)
      await other.turn(1n, async () => {
        expect([await lend(other, 1n, 6n), await lend(other, 1n, 5n)]).toEqual([false, true])
      })
    })
    await other.turn(1n, (turn) => turn.write({ ...record(1n, 4n), revocable: true, state: 'closed' }))
    expect(await one.turn(3n, () => lend(one, 3n, 10n))).toBe(true)
  })

  test("share no store with another operator's node", async () => {
    const { replicas } = await replica()
    await replicas.join('0x01')
    await replicas.join('0x01')
    await expect(replicas.join('0x02')).rejects.toThrow(/is operator 0x01's/)
  })
})

test('a later format is refused by name, and no message shows a password', async () => {
  await replica()
  await admin.query("UPDATE farebox_node.facts SET value = '2' WHERE name = 'format'")
  await expect(open()).rejects.toThrow(/has format 2; this Farebox reads 1/)
  for (const wrong of [url.replace('@', 'secret@'), url.replace('@', '#secret@'), 'secret']) {
    const error = await connect(wrong, log).catch((thrown) => thrown)
    expect([error.name, error.message.includes('secret')]).toEqual(['StoreError', false])
  }
})
