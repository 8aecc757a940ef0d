import { vocabulary } from './listings.ts'

/** From 0 to below `size`, evenly over orders of magnitude, in a fixed but scattered order for each salt. */
export function zipf(size: number, turn: number, salt = 0): number {
  return Math.floor(size ** (((turn + 1) * Math.sqrt([2, 3, 5, 7, 11][salt] ?? 13)) % 1)) - 1
}

function word(turn: number, salt = 0): string {
  return vocabulary[zipf(vocabulary.length, turn, salt)] ?? ''
}

/** People ask for words as often as listings use them. */
export const searches = {
  'one word': (turn) => word(turn),
  'two words': (turn) => `${word(turn)} ${word(turn, 1)}`,
  'a typo': (turn) => word(turn, 2).replace(/^(..)(.)(.)/, '$1$3$2'),
  'a sentence': (turn) => `how do I ${[0, 1, 2, 3, 4].map((salt) => word(turn, salt)).join(' the ')}`,
} satisfies Record<string, (turn: number) => string>

/** Whether a text has the start of one of a search's words. A typo is further in. */
export function answers(q: string, text = ''): boolean {
  return q
    .split(' ')
    .some((typed) => typed.length > 5 && text.includes(typed.slice(0, q.includes(' ') ? 5 : 2)))
}
