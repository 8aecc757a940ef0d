const widest = 1000n

/**
 * Reads a range of blocks a page at a time, oldest first. Hosted RPCs cap `eth_getLogs` at anything from a few
 * blocks up, each with its own error, so any failure halves the page. Only a single block's failure is thrown.
 */
export async function* pages<Log>(
  first: bigint,
  last: bigint,
  read: (range: { fromBlock: bigint; toBlock: bigint }) => Promise<Log[]>,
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
