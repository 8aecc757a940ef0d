import { custom, toHex } from 'viem'
import { expect, test } from 'vitest'
import type { Deployment } from '../protocol/Deployment.ts'
import * as Chain from './Chain.ts'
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

test('a machine that lags behind the head gives an error, never a part of the logs', async () => {
  let known = 98
  const logAt = (block: number) => ({ blockNumber: toHex(block) })
  async function request({ method, params: [asked] }) {
    if (method === 'eth_getBlockByNumber') return { number: asked, hash: toHex(Number(asked), { size: 32 }) }
    if (asked.blockHash && Number(asked.blockHash) > known) throw new Error('unknown block')
    if (asked.blockHash) return [logAt(Number(asked.blockHash))]
    const [from, to] = [Number(asked.fromBlock), Math.min(known, Number(asked.toBlock))]
    return Array.from({ length: to - from + 1 }, (_, index) => logAt(from + index))
  }
  const chain = Chain.connect({ chainId: 8453, rpc: '' } as Deployment, custom({ request }))
  const read = (fromBlock: bigint, toBlock: bigint) =>
    Logs.whole(chain, { address: [] }, { fromBlock, toBlock }, 100n)

  await expect(read(51n, 100n)).rejects.toThrow('unknown block')
  expect(await read(97n, 98n)).toEqual([logAt(97), logAt(98)])
  known = 100
  expect(await read(51n, 100n)).toEqual(Array.from({ length: 50 }, (_, index) => logAt(51 + index)))
})
