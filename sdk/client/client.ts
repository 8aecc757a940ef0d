import { BaseError, bytesToHex, hexToBytes } from 'viem'
import * as Chain from '../chain/Chain.ts'
import * as Keys from '../chain/Keys.ts'
import type { Crypto } from '../protocol/Crypto.ts'
import type { Deployment } from '../protocol/Deployment.ts'
import * as Voucher from '../protocol/Voucher.ts'
import type * as Wire from '../protocol/Wire.ts'
import { type Budget, createMeter } from './budget.ts'
import { type Arguments, type CallOptions, describeCall, type Receipt } from './call.ts'
import { CallError } from './call-error.ts'
import { perform } from './caller.ts'
import { observe } from './closer.ts'
import type { Context } from './context.ts'
import { exchange, type Fetch } from './exchange.ts'
import type { Funder, Limits } from './funder.ts'
import type { Journal } from './journal.ts'
import { type Avoidance, openLedger, type SessionRecord } from './ledger.ts'
import { createListings } from './listings.ts'
import { gist } from './plain-text.ts'
import { createPool } from './pool.ts'
import { listTools, rpcRequest, unreachableError } from './rpc.ts'
import type { Stamper } from './stamper.ts'
import { forgetOld, tidy, wrapUp } from './tidy.ts'
import { defaultTiming, repeat, type Timing } from './timing.ts'
import { awaitTurn } from './turn.ts'

export interface ClientOptions {
  /** The chain, contracts and asset. Nothing that a node says can change them. */
  deployment: Deployment
  funder: Funder
  journal: Journal
  /** Reaches nodes, whose URLs come from strangers. Outside a browser, use a guarded one. */
  fetch: Fetch
  crypto: Crypto
  /** Signs each call under a delegation. */
  stamper?: Stamper
  /** `false` leaves rating to `rate`. */
  rate?: boolean
  /** A fixed size for deposits, in place of one that follows use. */
  deposit?: bigint
  /** How many calls may run at once on one service; more wait their turn. 16 by default. */
  maxSessions?: number
  timing?: Partial<Timing>
}

export interface Client {
  /**
   * Pays for one call, opening a session if need be. Throws a `CallError` when there is no result.
   *
   * @example
   * const { result, cost } = await client.call(1n, 'wordcount', { text: 'four words right here' })
   */
  call(serviceId: bigint, tool: string, args?: Arguments, options?: CallOptions): Promise<Receipt>
  tools(serviceId: bigint): Promise<Wire.Tool[]>
  /** Makes a call with no payment, to show the node's 402. A free service would run it. */
  challenge(
    serviceId: bigint,
    tool: string,
    args?: Arguments,
  ): Promise<{ request: object; response: unknown }>
  budget(): Promise<Budget>
  /** `budget().left`, quick enough to ask after every call. */
  left(): Promise<bigint>
  /** What the chain allows a budget's key. A wallet has no limits. */
  limits(): Promise<Limits | undefined>
  /** Those still open and the last hundred closed, newest first. */
  sessions(): Promise<SessionRecord[]>
  /** The services that get no money for now, and why. */
  avoided(): Promise<Avoidance[]>
  /** Settles and rates one session, or all, unless a call is running on it. One whose node won't stays `closing`. */
  settle(sessionId?: bigint): Promise<SessionRecord[]>
  rate(sessionId: bigint, score: number): Promise<void>
  /** Settles idle sessions, reclaims expired ones, and finishes what a dead process left. It also runs by itself. */
  tidy(): Promise<void>
  /** Waits for running calls, then settles the sessions that this client used last. */
  close(): Promise<SessionRecord[]>
  /** Ends the chores and settles nothing, for when another client carries on with the journal. */
  stop(): void
}

export function createClient(options: ClientOptions): Client {
  const context = createContext(options)
  const { ledger, listing, fetch, timing } = context
  const pool = createPool(context)
  const meter = createMeter(context)
  const running = new Set<Promise<unknown>>()
  let tidying: Promise<void> | undefined
  let stopTidying: (() => void) | undefined

  function tidyOnce(): Promise<void> {
    stopTidying ??= repeat(timing.idle / 6, tidyOnce)
    tidying ??= tidy(context).finally(() => {
      tidying = undefined
    })
    return tidying
  }

  function stop(): void {
    stopTidying?.()
    stopTidying = undefined
  }

  return {
    async call(serviceId, tool, args = {}, callOptions) {
      stopTidying ??= repeat(timing.idle / 6, tidyOnce)
      const receipt = perform(
        context,
        pool,
        describeCall(context.crypto, { ...callOptions, serviceId, tool, args }),
      )
      running.add(receipt)
      return receipt.catch(explainChainFault).finally(() => running.delete(receipt))
    },
    tools: async (serviceId) => listTools(fetch, (await listing(serviceId)).endpoint, timing.settle),
    async challenge(serviceId, tool, args = {}) {
      const { endpoint: url } = await listing(serviceId)
      const request = rpcRequest('tools/call', { name: tool, arguments: args })
      const response = await exchange(fetch, { url, body: request, silence: timing.settle }).catch(
        (cause: unknown) => {
          throw unreachableError(url, cause)
        },
      )
      return { request, response }
    },
    budget: meter.read,
    left: meter.left,
    limits: async () => (await context.funder.funds()).limits,
    async sessions() {
      const records = await Promise.all(
        (await ledger.sessions.all()).map((record) => observe(context, record)),
      )
      return records.filter((record) => record !== undefined).sort((a, b) => Number(b.id - a.id))
    },
    avoided: async () => (await ledger.avoided.all()).filter(({ until }) => until > Date.now()),
    async settle(sessionId) {
      const records = await wrapUp(context, ({ id }) => sessionId === undefined || id === sessionId)
      const named = sessionId !== undefined && (await ledger.sessions.get(sessionId))
      return named ? [named] : records
    },
    async rate(sessionId, score) {
      await awaitTurn(context, () => context.funder.rate(sessionId, score))
      await ledger.sessions.amend(sessionId, () => ({ score }))
    },
    tidy: tidyOnce,
    stop,
    async close() {
      stop()
      await Promise.allSettled(running)
      const [records] = await Promise.all([
        wrapUp(context, ({ usedBy }) => usedBy === context.id),
        // A program that runs for seconds never gets to its chores.
        (tidying ?? forgetOld(context)).catch(() => {}),
      ])
      return records
    },
  }
}

function explainChainFault(cause: unknown): never {
  if (!(cause instanceof BaseError)) throw cause
  const message = `The chain can't be read (${gist(cause)}). Try again later: the same call is not paid for twice.`
  throw new CallError('chain-unreachable', message, { cause })
}

function createContext(options: ClientOptions): Context {
  const { deployment, funder, fetch } = options
  const chain = Chain.connect(deployment)
  const domain = Voucher.domainOf(deployment)
  const vouchers = Voucher.scheme(domain, options.crypto)
  const secretKey = hexToBytes(funder.signerKey)
  const signer = Keys.account(options.crypto, funder.signerKey)
  const payer = options.crypto
    .sha256(
      new TextEncoder().encode(
        `${domain.chainId} ${domain.paymentManager} ${funder.client} ${signer.address}`.toLowerCase(),
      ),
    )
    .subarray(0, 8)
  return {
    id: crypto.randomUUID(),
    startedAt: Date.now(),
    chain,
    listing: createListings(chain),
    ledger: openLedger(options.journal, bytesToHex(payer)),
    funder,
    fetch,
    crypto: options.crypto,
    stamper: options.stamper,
    domain,
    signer,
    sign: (voucher) => vouchers.sign(voucher, secretKey),
    timing: { ...defaultTiming, ...options.timing },
    rates: options.rate ?? true,
    deposit: options.deposit,
    maxSessions: options.maxSessions ?? 16,
  }
}
