import { BlockNotFoundError } from 'viem'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Logs from '../../sdk/chain/Logs.ts'
import * as Operators from '../../sdk/chain/Operators.ts'
import { rerank } from '../catalogue/rank.ts'
import type { Database, Transaction } from '../database.ts'
import { applyAccounts, undoAccounts } from './accounts.ts'
import { type Event, readEvents } from './events.ts'
import { cutHistory, extendHistory } from './history.ts'
import { storeStates } from './listings.ts'
import { applySessions, undoSessions } from './sessions.ts'

const keptCheckpoints = 500
const widestSpan = 100_000
const eventsPerStep = 5000

/** Keeps the index equal to the chain. Each step is one transaction, so a crash at any point loses nothing. */
export class Follower {
  /** How many blocks to ask for at once. It adapts, as providers limit ranges and results in many ways. */
  private span = 500
  private indexedHead: string | undefined
  private minimumStake: bigint | undefined

  constructor(
    private readonly db: Database,
    private readonly chain: Chain.Chain,
  ) {}

  /** Returns whether there is more to do at once. While another process takes a step, this one takes none. */
  async step(): Promise<boolean> {
    if ((await this.chain.client.getBlock()).hash === this.indexedHead) return false
    const minimumStake = await this.readMinimumStake()
    const { more, head } = await this.db.$transaction<{ more: boolean; head?: string }>(
      async (tx) => {
        const [{ isOurs }] = await tx.$queryRaw<[{ isOurs: boolean }]>`
          SELECT pg_try_advisory_xact_lock(hashtext('farebox indexer')) AS "isOurs"`
        return isOurs ? this.advance(tx, minimumStake) : { more: false }
      },
      { maxWait: 30_000, timeout: 1_800_000 },
    )
    this.indexedHead = head
    return more
  }

  private async advance(tx: Transaction, minimumStake: bigint): Promise<{ more: boolean; head?: string }> {
    const head = await this.chain.client.getBlock()
    const cursor = await tx.checkpoint.findFirst({ orderBy: { number: 'desc' } })
    if (cursor && Logs.mayLag(this.chain, head.number, cursor.number)) return { more: false }
    const after = cursor?.number ?? BigInt(this.chain.deployment.startBlock) - 1n
    const to = head.number < after + BigInt(this.span) ? head.number : after + BigInt(this.span)
    // The last block's hash is read before the cursor is checked and again after the logs. If it is the same,
    // all three were of one chain.
    const hash = to === head.number ? head.hash : await this.hashAt(to)

    if (cursor && !(await this.holds(cursor))) {
      await this.rewind(tx, minimumStake)
      return { more: true }
    }
    if (to <= after) return { more: false, head: head.hash }

    const events = await this.read(after + 1n, to, head.number)
    if (!events || !hash || hash !== (await this.hashAt(to))) return { more: true }
    if (events.length > 0) {
      const relisted = await storeStates(
        tx,
        await extendHistory(tx, events),
        this.chain.deployment,
        minimumStake,
      )
      const traded = await applySessions(tx, events, after)
      await applyAccounts(tx, events)
      await rerank(tx, [...relisted, ...traded])
    }
    await tx.checkpoint.create({
      data: { number: to, hash, deployment: this.chain.deployment.contracts.paymentManager },
    })
    await tx.$executeRaw`
      DELETE FROM "Checkpoint" WHERE number <= (SELECT number FROM "Checkpoint" ORDER BY number DESC OFFSET ${keptCheckpoints} LIMIT 1)`
    return to === head.number ? { more: false, head: hash } : { more: true }
  }

  /** Goes back to the last checkpoint that is still on the chain, or else to nothing. */
  private async rewind(tx: Transaction, minimumStake: bigint): Promise<void> {
    let after = -1n
    for (const checkpoint of await tx.checkpoint.findMany({ orderBy: { number: 'desc' } })) {
      if (!(await this.holds(checkpoint))) continue
      after = checkpoint.number
      break
    }
    // First, as this waits for any dashboard that is saving a gas total from the blocks that are undone.
    await tx.checkpoint.deleteMany({ where: { number: { gt: after } } })
    const traded = await undoSessions(tx, after)
    const relisted = await storeStates(tx, await cutHistory(tx, after), this.chain.deployment, minimumStake)
    await undoAccounts(tx, after)
    await rerank(tx, [...relisted, ...traded])
  }

  /** Undefined when the range was refused and a narrower one is worth trying. */
  private async read(from: bigint, to: bigint, head: bigint): Promise<Event[] | undefined> {
    const asked = Number(to - from) + 1
    try {
      const events = await readEvents(this.chain, { fromBlock: from, toBlock: to }, head)
      if (events.length > eventsPerStep) this.span = Math.ceil(asked / 2)
      else if (asked === this.span) this.span = Math.min(widestSpan, Math.ceil(asked * 1.25))
      return events
    } catch (error) {
      if (asked === 1) throw error
      this.span = Math.ceil(asked / 2)
      return undefined
    }
  }

  private async holds(checkpoint: { number: bigint; hash: string; deployment: string }): Promise<boolean> {
    if (checkpoint.deployment !== this.chain.deployment.contracts.paymentManager) return false
    return checkpoint.hash === (await this.hashAt(checkpoint.number))
  }

  private async hashAt(blockNumber: bigint): Promise<string | undefined> {
    try {
      return (await this.chain.client.getBlock({ blockNumber })).hash
    } catch (error) {
      if (error instanceof BlockNotFoundError) return undefined
      throw error
    }
  }

  /** The first read also makes sure of the chain, since following a wrong one would empty the index. */
  private async readMinimumStake(): Promise<bigint> {
    if (this.minimumStake !== undefined) return this.minimumStake
    await Chain.assertDeployed(this.chain)
    this.minimumStake = await Operators.minimumStake(this.chain)
    return this.minimumStake
  }
}
