import { expect, test } from 'vitest'
import * as Logs from './Logs.ts'

/** A provider with a log in every block, which refuses a range of more than `cap` blocks. */
const provider =
  (cap: number) =>
  async ({ fromBlock, toBlock }: { fromBlock: bigint; toBlock: bigint }) => {
    const length = Number(toBlock - fromBlock) + 1
    if (length > cap) throw new Error('range too wide')
    return Array.from({ length }, (_, index) => Number(fromBlock) + index)
  }

test.each([1, 10, 50, 10_000])('reads every block once and in order under a cap of %i', async (cap) => {
  const blocks: number[] = []
  for await (const page of Logs.pages(7n, 2506n, provider(cap))) blocks.push(...page)
  expect(blocks).toEqual(Array.from({ length: 2500 }, (_, index) => index + 7))
})

test('a provider that refuses even one block is an error, never an empty answer', async () => {
  await expect(Logs.earliest(7n, 2506n, provider(0))).rejects.toThrow('range too wide')
})
