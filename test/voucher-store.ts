import { setImmediate } from 'node:timers/promises'
import { afterEach, beforeEach, expect, test } from 'vitest'
import {
  type Reservation,
  type SessionRecord,
  TooManyWaitingError,
  type VoucherStore,
} from '../node-runtime/index.ts'

export interface StoreUnderTest {
  store: VoucherStore
  /** Closes the store and opens the same data again. */
  reopen(): Promise<VoucherStore>
  destroy(): Promise<void>
}

const address = `0x${'11'.repeat(20)}` as const
const huge = 2n ** 255n + 1n

export function record(id: bigint, served = 0n): SessionRecord {
  const parties = { client: address, signer: address, operator: address, asset: address }
  const amounts = {
    serviceId: 1n,
    price: 1n,
    deposit: huge,
    spent: 0n,
    protocolFeeBps: 500,
    delegatorShareBps: 1000,
  }
  const session = {
    id,
    status: 'open',
    ...parties,
    ...amounts,
    delegationId: undefined,
    expiresAt: 2e9,
  } as const
  return {
    session,
    seenAtBlock: 7,
    state: 'open',
    served,
    signature: '0xabcd',
    revocable: false,
    activeAt: 1.8e12,
  }
}

export function reservation(dueAt: number): Reservation {
  const window = { validAfter: 0n, validBefore: huge }
  const parties = { asset: address, from: address, to: address }
  const authorization = { ...parties, ...window, value: huge, nonce: '0x01', signature: '0xabcd' } as const
  const call = { serviceId: 1n, tool: 'é\u0000', call: 'call' }
  return { state: 'earned', authorization, ...call, gas: 500_000, sinceBlock: 7, failures: 1, dueAt }
}

/** What every `VoucherStore` must do. */
export function behavesAsVoucherStore(create: () => Promise<StoreUnderTest>) {
  let subject: StoreUnderTest
  beforeEach(async () => {
    subject = await create()
  })
  afterEach(() => subject.destroy())

  test('gives back every field of a record and its response after a restart', async () => {
    const full = {
      ...record(huge, huge),
      revocable: true,
      lastCall: 'call',
      closeWhenIdle: true,
      askedBy: 'payer',
      txHash: '0x01',
    } as const
    await subject.store.turn(huge, (turn) => turn.write(full, '"result":{"a":"\\u0000é"}'))
    const store = await subject.reopen()
    expect(await store.read(huge)).toEqual(full)
    expect(await store.read(1n)).toBeUndefined()
    expect(await store.turn(huge, (turn) => turn.response())).toBe('"result":{"a":"\\u0000é"}')
  })

  test('sums what is still to be settled, and lists the newest sessions, before and after a restart', async () => {
    const put = (id: bigint, served: bigint, state: SessionRecord['state'] = 'open') =>
      subject.store.turn(id, (turn) => turn.write({ ...record(id, served), state }))
    expect(await subject.store.holdings(2)).toEqual({ unsettled: 0n, sessions: [] })
    await Promise.all([put(9n, 1n), put(10n, huge, 'closing'), put(2n, 4n), put(11n, 8n), put(12n, 16n)])
    await Promise.all([put(9n, 2n), put(11n, 8n, 'closed'), put(13n, 32n, 'missing')])
    await subject.store.turn(12n, (turn) => turn.remove())
    const sessions = [
      { id: 10n, served: huge },
      { id: 9n, served: 2n },
    ]
    expect(await subject.store.holdings(2)).toEqual({ unsettled: huge + 6n, sessions })
    expect(await (await subject.reopen()).holdings(2)).toEqual({ unsettled: huge + 6n, sessions })
  })

  test('keeps a response until a write replaces or clears it', async () => {
    await subject.store.turn(1n, async (turn) => {
      await turn.write({ ...record(1n), lastCall: 'a' }, 'first')
      await turn.write({ ...record(1n), lastCall: 'a', state: 'closing' })
      expect(turn.record?.state).toBe('closing')
      expect(await turn.response()).toBe('first')
      await turn.write({ ...record(1n), lastCall: 'b' }, null)
      expect(await turn.response()).toBeUndefined()
    })
  })

  test('loses no update when turns on one session race', async () => {
    const increment = () =>
      subject.store.turn(1n, async (turn) => {
        const served = turn.record?.served ?? 0n
        await setImmediate()
        await turn.write(record(1n, served + 1n))
      })
    await Promise.all(Array.from({ length: 40 }, increment))
    expect((await subject.store.read(1n))?.served).toBe(40n)
  })

  test('bounds one queue, leaves other sessions free, and goes on after a throw', async () => {
    const { store } = subject
    let fail = (_error: Error) => {}
    const failure = new Promise((_resolve, reject) => {
      fail = reject
    })
    const holder = store.turn(1n, () => failure)
    const waiter = store.turn(1n, async () => 'ran', 1)
    await expect(store.turn(1n, async () => 'ran', 1)).rejects.toBeInstanceOf(TooManyWaitingError)
    expect(await store.turn(2n, async () => 'ran', 1)).toBe('ran')
    fail(new Error('boom'))
    await expect(holder).rejects.toThrow('boom')
    expect(await waiter).toBe('ran')
  })

  test('lists what it holds and forgets what is removed', async () => {
    for (const id of [1n, 2n, 10n]) await subject.store.turn(id, (turn) => turn.write(record(id), 'response'))
    await subject.store.turn(2n, (turn) => turn.remove())
    const store = await subject.reopen()
    const ids = new Set()
    for await (const { session } of store.records()) ids.add(session.id)
    expect(ids).toEqual(new Set([1n, 10n]))
    expect(await store.turn(2n, (turn) => turn.response())).toBeUndefined()
  })

  test('gives back every field of a reservation and its response after a restart', async () => {
    const paid = { ...reservation(1.8e12), state: 'paid', txHash: '0x01' } as const
    await subject.store.reservations.turn('a', async (turn) => {
      await turn.write(reservation(1), '"result":{"a":"\\u0000é"}')
      await turn.write(paid)
      expect(turn.record).toEqual(paid)
    })
    const { reservations } = await subject.reopen()
    expect([await reservations.read('a'), await reservations.read('b')]).toEqual([paid, undefined])
    await reservations.turn('a', async (turn) => {
      expect([turn.record, await turn.response()]).toEqual([paid, '"result":{"a":"\\u0000é"}'])
      await turn.write(paid, null)
      expect(await turn.response()).toBeUndefined()
    })
  })

  test('gives an authorization to one caller, and tells another at once', async () => {
    const { reservations } = subject.store
    await reservations.turn('a', async () => {
      await expect(reservations.turn('a', async () => 'ran', 0)).rejects.toBeInstanceOf(TooManyWaitingError)
      expect(await reservations.turn('b', async () => 'ran', 0)).toBe('ran')
    })
    const reserve = () =>
      reservations.turn('a', async (turn) => {
        if (turn.record) return false
        await turn.write(reservation(1))
        return true
      })
    expect((await Promise.all(Array.from({ length: 10 }, reserve))).filter(Boolean)).toHaveLength(1)
  })

  test('lists the reservations that are due, and forgets those that are removed', async () => {
    const write = (id: string, dueAt: number) =>
      subject.store.reservations.turn(id, (turn) => turn.write(reservation(dueAt), 'response'))
    await write('removed', 1)
    await write('later', 1)
    expect((await subject.store.reservations.due(5)).sort()).toEqual(['later', 'removed'])
    await Promise.all([write('due', 5), write('later', 6)])
    await subject.store.reservations.turn('removed', (turn) => turn.remove())
    expect(await subject.store.reservations.due(5)).toEqual(['due'])
    const { reservations } = await subject.reopen()
    expect(await reservations.due(5)).toEqual(['due'])
    expect(await reservations.turn('removed', (turn) => turn.response())).toBeUndefined()
  })

  test('keeps the cursor and the nonce queue', async () => {
    const cursor = { chainId: 1, paymentManager: address, block: 9, hash: '0x09' } as const
    const entry = (nonce: number, key: string) => ({
      key,
      nonce,
      raw: '0x02' as const,
      hashes: [],
      signedAt: 1,
    })
    expect(await subject.store.readCursor()).toBeUndefined()
    await subject.store.writeCursor(cursor)
    await subject.store.transactions.update(async ({ put, remove }) => {
      for (const added of [entry(1, 'a'), entry(2, 'b'), entry(2, 'bumped')]) await put(added)
      await remove(1)
    })
    const store = await subject.reopen()
    expect(await store.readCursor()).toEqual(cursor)
    expect(await store.transactions.update(async ({ entries }) => entries)).toEqual([entry(2, 'bumped')])
  })
}
