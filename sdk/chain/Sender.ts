import {
  type Address,
  type Client,
  type FeeValuesEIP1559,
  formatEther,
  type Hex,
  keccak256,
  type LocalAccount,
  parseTransaction,
  size,
  type TransactionReceipt,
  TransactionReceiptNotFoundError,
} from 'viem'
import {
  estimateFeesPerGas,
  estimateGas,
  getBalance,
  getBlockNumber,
  getTransactionCount,
  getTransactionReceipt,
  sendRawTransaction,
} from 'viem/actions'
import * as Fees from './Fees.ts'

/** A transaction that holds a nonce until it is final. Plain JSON. */
export interface Entry {
  key: string
  nonce: number
  /** The latest signed form. */
  raw: Hex
  /** Every form that was signed, latest first. Any one of them may be the one that lands. */
  hashes: Hex[]
  signedAt: number
  /** The chain's height when its nonce was first seen used. */
  usedAt?: number
}

export interface Queue {
  entries: readonly Entry[]
  put(entry: Entry): Promise<void>
  remove(nonce: number): Promise<void>
}

export interface Storage {
  /** Runs `work` alone, among all processes that send from this key. Its writes are durable on return. */
  update<T>(work: (queue: Queue) => Promise<T>): Promise<T>
}

export interface Options {
  client: Client
  chainId: number
  account: LocalAccount
  storage: Storage
  /** Told of what goes wrong in the background. The sender keeps trying. */
  onError(error: unknown): void
  pollMs?: number
  /** How long a transaction waits before it is signed again with higher fees. */
  bumpAfterMs?: number
  /** How many blocks must follow a transaction before it is forgotten. */
  finalityBlocks?: number
}

export interface Request {
  /** Names the job. Sending a key that is still in the queue sends nothing new. */
  key: string
  to: Address
  data?: Hex
  value?: bigint
  /** Estimated, with a quarter added, when absent. */
  gas?: bigint
}

export type Outcome =
  | { status: 'pending'; hash: Hex }
  /** Mined, though it may have reverted: see `receipt.status`. */
  | { status: 'landed'; hash: Hex; receipt: TransactionReceipt }
  /** Never sent, final and forgotten, or displaced by another use of the key. The chain's state tells. */
  | { status: 'unknown' }

export interface Sender {
  /** Resolves once the transaction is durable. From then on it is sent until it lands, across restarts. */
  send(request: Request): Promise<Hex>
  outcome(key: string): Promise<Outcome>
  /** Resolves when it is no longer pending, or with `pending` when the time is up or the sender stops. */
  wait(key: string, timeoutMs: number): Promise<Outcome>
  /** Whether everything sent so far, or all that has a matching key, has been mined. */
  isIdle(matches?: (key: string) => boolean): Promise<boolean>
  stop(): Promise<void>
}

type Terms = Omit<Request, 'key'> & FeeValuesEIP1559

/** Nodes want 10% more before they replace a transaction. */
const bumped = (fee: bigint): bigint => (fee * 5n) / 4n + 1n
const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b)
/** A transaction stuck at this many times the going tip is stuck for another reason. */
const highestTipMultiple = 10n

/** One key's durable nonce queue. It raises fees, and sends again what a reorg or a restart lost. */
export function create(options: Options): Sender {
  const { client, chainId, account, storage, onError } = options
  const { pollMs = 1000, bumpAfterMs = 20_000, finalityBlocks = 64 } = options
  const { address } = account
  let stopped = false
  let tending: Promise<void> = Promise.resolve()
  let timer = setTimeout(loop, 0)

  async function termsOf({ to, data, value = 0n, gas }: Request): Promise<Terms> {
    const [limit, fees, balance, dataFee] = await Promise.all([
      gas ?? estimateGas(client, { account: address, to, data, value }).then(bumped),
      estimateFeesPerGas(client),
      getBalance(client, { address }),
      Fees.dataFee(client, size(data ?? '0x')),
    ])
    if (balance < limit * fees.maxFeePerGas + dataFee + value) throw new OutOfGasError(address, balance)
    return { to, data, value, gas: limit, ...fees }
  }

  async function sign(key: string, terms: Terms, nonce: number): Promise<Entry> {
    const raw = await account.signTransaction({ ...terms, chainId, nonce })
    return { key, nonce, raw, hashes: [keccak256(raw)], signedAt: Date.now() }
  }

  async function raiseFees(entry: Entry): Promise<Entry> {
    const { to, data, value, gas, maxFeePerGas = 0n, maxPriorityFeePerGas = 0n } = parseTransaction(entry.raw)
    const [going, balance] = await Promise.all([estimateFeesPerGas(client), getBalance(client, { address })])
    const unchanged = { ...entry, signedAt: Date.now() }
    const tipsEnough = maxPriorityFeePerGas > going.maxPriorityFeePerGas * highestTipMultiple
    if (tipsEnough && maxFeePerGas >= going.maxFeePerGas) return unchanged
    const fees = {
      maxFeePerGas: larger(bumped(maxFeePerGas), going.maxFeePerGas),
      maxPriorityFeePerGas: larger(bumped(maxPriorityFeePerGas), going.maxPriorityFeePerGas),
    }
    if (balance < (gas ?? 0n) * fees.maxFeePerGas + (value ?? 0n)) {
      onError(new OutOfGasError(address, balance))
      return unchanged
    }
    const raw = await account.signTransaction({ chainId, nonce: entry.nonce, to, data, value, gas, ...fees })
    return { ...unchanged, raw, hashes: [keccak256(raw), ...entry.hashes] }
  }

  async function broadcast({ raw }: Entry): Promise<void> {
    await sendRawTransaction(client, { serializedTransaction: raw }).catch((error: Error) => {
      if (!/already (known|imported)|nonce too low|known transaction/i.test(error.message)) onError(error)
    })
  }

  /** Brings the queue up to date with the chain, and returns what must be broadcast. */
  async function tend(queue: Queue): Promise<Entry[]> {
    if (queue.entries.length === 0) return []
    const [used, head] = await Promise.all([
      getTransactionCount(client, { address }),
      getBlockNumber(client, { cacheTime: 0 }).then(Number),
    ])
    const resend: Entry[] = []
    for (const entry of queue.entries) {
      if (entry.nonce < used) {
        if (entry.usedAt === undefined) await queue.put({ ...entry, usedAt: head })
        else if (head - entry.usedAt >= finalityBlocks) await queue.remove(entry.nonce)
      } else if (entry.usedAt !== undefined)
        resend.push({ ...entry, usedAt: undefined, signedAt: Date.now() })
      else if (Date.now() - entry.signedAt >= bumpAfterMs) resend.push(await raiseFees(entry))
    }
    // A chain that went back past what was final leaves unused nonces, which would block all later ones.
    const held = new Set(queue.entries.map(({ nonce }) => nonce))
    const highest = Math.max(-1, ...resend.map(({ nonce }) => nonce))
    for (let nonce = used; nonce < highest; nonce++) {
      const key = `gap:${nonce}`
      if (!held.has(nonce)) resend.push(await sign(key, await termsOf({ key, to: address }), nonce))
    }
    for (const entry of resend) await queue.put(entry)
    return resend.sort((a, b) => a.nonce - b.nonce)
  }

  function loop(): void {
    tending = storage
      .update(tend)
      .then(async (entries) => {
        for (const entry of entries) await broadcast(entry)
      })
      .catch(onError)
      .finally(() => {
        if (!stopped) timer = setTimeout(loop, pollMs)
      })
  }

  async function outcome(key: string): Promise<Outcome> {
    const entry = await storage.update(async ({ entries }) => entries.find((held) => held.key === key))
    if (!entry) return { status: 'unknown' }
    for (const hash of entry.hashes) {
      const receipt = await getTransactionReceipt(client, { hash }).catch((error: unknown) => {
        if (!(error instanceof TransactionReceiptNotFoundError)) throw error
      })
      if (receipt) return { status: 'landed', hash, receipt }
    }
    // A receipt can trail its nonce, so a missing one means "displaced" only after another block.
    const displaced =
      entry.usedAt !== undefined && (await getBlockNumber(client, { cacheTime: 0 })) > entry.usedAt
    return displaced ? { status: 'unknown' } : { status: 'pending', hash: keccak256(entry.raw) }
  }

  return {
    async send(request) {
      // Read while the queue is waited for, so that a send holds it for one round trip.
      const terms = termsOf(request)
      terms.catch(() => {})
      const entry = await storage.update(async ({ entries, put }) => {
        const queued = entries.find(({ key }) => key === request.key)
        if (queued) return queued
        const onChain = await getTransactionCount(client, { address, blockTag: 'pending' })
        const signed = await sign(
          request.key,
          await terms,
          Math.max(onChain, ...entries.map(({ nonce }) => nonce + 1)),
        )
        await put(signed)
        return signed
      })
      if (entry.usedAt === undefined) await broadcast(entry)
      return keccak256(entry.raw)
    },
    outcome,
    async wait(key, timeoutMs) {
      const deadline = Date.now() + timeoutMs
      for (let pause = 5; ; pause = Math.min(pause * 2, pollMs)) {
        const latest = await outcome(key)
        if (latest.status !== 'pending' || stopped || Date.now() >= deadline) return latest
        await new Promise((resolve) => setTimeout(resolve, pause))
      }
    },
    async isIdle(matches = () => true) {
      const nonces = await storage.update(async ({ entries }) =>
        entries.filter(({ key }) => matches(key)).map(({ nonce }) => nonce),
      )
      return nonces.length === 0 || Math.max(...nonces) < (await getTransactionCount(client, { address }))
    },
    async stop() {
      stopped = true
      clearTimeout(timer)
      await tending
    },
  }
}

class OutOfGasError extends Error {
  override readonly name = 'Sender.OutOfGasError'

  constructor(address: Address, balance: bigint) {
    super(`${address} has ${formatEther(balance)} ETH, too little for this transaction's gas. Send it some.`)
  }
}
