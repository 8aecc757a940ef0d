import type { Address } from 'viem'

export const services = 10_000
export const operators = 1000
/** Above any id that the chain gives out during a run. */
export const firstService = 1000
export const toolsPerService = 10
const wordsPerTool = 22

const syllables = [...'bdfgklmnprtvz'].flatMap((consonant) => [...'aiou'].map((vowel) => consonant + vowel))

/** 30,000 made-up words, commonest first. */
export const vocabulary = Array.from({ length: 30_000 }, (_, place) => {
  const number = (place * 104_729 + 7919) % syllables.length ** 4
  const digits = Array.from({ length: 3 + (place % 2) }, (_, digit) =>
    Math.floor(number / syllables.length ** digit),
  )
  return digits.map((digit) => syllables[digit % syllables.length]).join('')
})

/** Only digits, so that it is its own checksummed form. */
export function operatorAt(place: number): Address {
  return `0x${[...String(place)].reverse().join('').padEnd(40, '0')}`
}

export interface MadeUpTool {
  name: string
  description: string
}

/** A service's tools. Their words follow Zipf's law, so the commonest is in most tools. */
export function toolsOf(serviceId: number): MadeUpTool[] {
  let state = serviceId
  function word(): string {
    state = (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 0x9e3779b9) >>> 0
    return vocabulary[Math.floor(vocabulary.length ** (state / 2 ** 32)) - 1] ?? ''
  }
  return Array.from({ length: toolsPerService }, (_, position) => {
    const words = Array.from({ length: wordsPerTool }, word)
    return { name: `${words[0]}_${words[1]}_${position}`, description: words.join(' ') }
  })
}

/** A service's answer to `tools/list`. */
export function listOf(serviceId: number): string {
  return JSON.stringify({ jsonrpc: '2.0', id: 1, result: { tools: toolsOf(serviceId) } })
}
