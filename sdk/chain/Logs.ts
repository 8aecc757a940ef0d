import { type Address, type Hex, type RpcLog, toHex } from 'viem'
import * as Deployment from '../protocol/Deployment.ts'
import type { Chain } from './Chain.ts'

export interface Range {
  fromBlock: bigint
  toBlock: bigint
}

const widest = 1000n

/** How far one machine behind a provider's URL may lag another. */
function mostLag({ deployment }: Chain): bigint {
  return Deployment.isLocal(deployment) ? 0n : 16n
}

/** Whether a head below a block that was seen before may be a lagging machine's. A reorg's soon passes that block. */
export function mayLag(chain: Chain, head: bigint, seen: bigint): boolean {
  return head < seen && seen - head <= mostLag(chain)
}

/**
 * Every matching log in a range, or an error. A machine that lacks the newest blocks may answer for a range with
 * what it has, but must refuse a block that is named by its hash, so those near `head` are asked for in that way.
 */
export async function whole(
  chain: Chain,
  filter: { address: Address[]; topics?: Hex[][] },
  { fromBlock, toBlock }: Range,
  head: bigint,
): Promise<RpcLog[]> {
  const { client } = chain
  // A range that is too wide stays too wide, so the caller narrows it instead of retrying.
  const ask = (blocks: { blockHash: Hex } | { fromBlock: Hex; toBlock: Hex }): Promise<RpcLog[]> =>
    client.request({ method: 'eth_getLogs', params: [{ ...filter, ...blocks }] }, { retryCount: 0 })
  const lastSure = head - mostLag(chain)
  const recent: bigint[] = []
  let last = toBlock
  while (last > lastSure && last >= fromBlock) recent.unshift(last--)
  const parts = await Promise.all([
    last < fromBlock ? [] : ask({ fromBlock: toHex(fromBlock), toBlock: toHex(last) }),
    ...recent.map(async (blockNumber) => ask({ blockHash: (await client.getBlock({ blockNumber })).hash })),
  ])
  return parts.flat()
}

/**
 * Reads a range of blocks a page at a time, oldest first. Hosted RPCs cap `eth_getLogs` at anything from a few
 * blocks up, each with its own error, so any failure halves the page. Only a single block's failure is thrown.
 */
export async function* pages<Log>(
  first: bigint,
  last: bigint,
  read: (range: Range) => Promise<Log[]>,
): AsyncGenerator<Log[]> {
  for (let [fromBlock, span] = [first, widest]; fromBlock <= last; ) {
    const toBlock = fromBlock + span > last ? last : fromBlock + span - 1n
    const logs = await read({ fromBlock, toBlock }).catch((error: unknown) => {
      if (toBlock === fromBlock) throw error
    })
    if (logs) {
      yield logs
      fromBlock = toBlock + 1n
    } else span = (toBlock - fromBlock + 1n) / 2n
  }
}

/** The earliest log that `read` gives in a range of blocks. */
export async function earliest<Log>(...range: Parameters<typeof pages<Log>>): Promise<Log | undefined> {
  for await (const [log] of pages(...range)) if (log) return log
  return undefined
}
