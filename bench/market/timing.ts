import { percentile } from '../report.ts'
import type { Account } from './accounts.ts'
import type { Browser } from './browser.ts'

/** One kind of request. */
export interface Case {
  name: string
  /** A visitor makes it too. */
  isPublic?: boolean
  /** Its time depends on its input, so it is made twice as often. */
  isSearch?: boolean
  /** What it waits for. That has no target, so it is timed only a few times, after the rest. */
  waitsFor?: string
  /** Makes one request inside `timed`, and rejects if the answer is wrong. A visitor borrows an account's inputs. */
  run(turn: Turn): Promise<void>
}

export interface Turn {
  /** Counts this case's requests. */
  number: number
  account: Account
  browser: Browser
  isSignedIn: boolean
  timed<Answer>(request: () => Promise<Answer>): Promise<Answer>
}

export interface Timing {
  name: string
  waitsFor?: string
  /** The p95 over all its callers, or of a case that waits, the slowest. */
  milliseconds: number
}

type Caller = Pick<Turn, 'account' | 'browser' | 'isSignedIn'>

const [warmUps, rounds] = [2, 21]

/** Each round makes every request, so that a stall of the machine spoils few of any one's samples. */
export async function timeCases(
  cases: Case[],
  accounts: [Account, Account],
  visitor: Browser,
): Promise<Timing[]> {
  const signedIn = (account: Account): Caller => ({ account, browser: account.browser, isSignedIn: true })
  const [ordinary, heavy] = [signedIn(accounts[0]), signedIn(accounts[1])]
  const everyone = [ordinary, heavy, { ...heavy, browser: visitor, isSignedIn: false }]

  /** All three take turns at what is public. The heavy account makes the rest, and every third time, both do. */
  function callersOf({ isPublic, isSearch }: Case, round: number): Caller[] {
    if (!isPublic) return round % 3 === 0 ? [ordinary, heavy] : [heavy]
    return everyone.filter((_, place) => (place === round % 3) !== (isSearch ?? false))
  }

  const records = cases.map((each) => ({ ...each, turns: 0, times: [] as number[] }))
  async function play(record: (typeof records)[number], round: number): Promise<void> {
    for (const caller of callersOf(record, round)) {
      const timed: Turn['timed'] = async (request) => {
        const start = performance.now()
        const answer = await request()
        if (round >= warmUps) record.times.push(performance.now() - start)
        return answer
      }
      await record.run({ ...caller, number: record.turns++, timed }).catch((cause: unknown) => {
        throw new Error(`"${record.name}" failed on turn ${record.turns - 1}.`, { cause })
      })
    }
  }
  for (let round = 0; round < warmUps + rounds; round++) {
    for (const record of records) if (!record.waitsFor) await play(record, round)
  }
  for (const record of records) if (record.waitsFor) await play(record, 3)
  return records.map(({ name, waitsFor, times }) => ({
    name,
    waitsFor,
    milliseconds: percentile(times, 0.95),
  }))
}
