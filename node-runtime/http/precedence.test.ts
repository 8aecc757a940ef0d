import { Socket } from 'node:net'
import { afterAll, expect, test, vi } from 'vitest'
import { afterBuyers, noteConnection, notePayment } from './precedence.ts'

const clock = vi.spyOn(performance, 'now')
afterAll(() => clock.mockRestore())
let minutes = 0

/** Five thousand unpaid answers in one instant, a quiet minute after the last. */
function flood(before = () => {}) {
  clock.mockReturnValue(++minutes * 60_000)
  before()
  const waits: number[] = []
  vi.stubGlobal('setTimeout', (_write: unknown, ms: number) => waits.push(ms))
  for (let count = 0; count < 5000; count++) afterBuyers({ socket: {} } as never, () => waits.push(0))
  vi.unstubAllGlobals()
  const atOnce = waits.filter((ms) => ms === 0).length
  return { answered: waits.length, thousandsAtOnce: Math.round(atOnce / 1000), longest: Math.max(...waits) }
}

const slowed = { answered: 5000, thousandsAtOnce: 2, longest: 1000 }
const unhindered = { answered: 5000, thousandsAtOnce: 5, longest: 0 }

test('unpaid answers wait, a second at most, only while buyers are being served', () => {
  expect([flood(), flood(notePayment), flood()]).toEqual([unhindered, slowed, unhindered])
})

test('they wait too while a crowd is connected, so that a first buyer can get in', () => {
  const crowd = Array.from({ length: 129 }, () => new Socket())
  expect(flood(() => crowd.forEach(noteConnection))).toEqual(slowed)
  expect(flood(() => crowd[0].emit('close'))).toEqual(unhindered)
})
