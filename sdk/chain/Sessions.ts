import {
  type Address,
  bytesToHex,
  encodeAbiParameters,
  encodeFunctionData,
  getAbiItem,
  type Hex,
  isAddressEqual,
  keccak256,
  type Log,
  parseEventLogs,
  type ReadContractReturnType,
  zeroAddress,
  zeroHash,
} from 'viem'
import * as z from 'zod'
import type { Session } from '../protocol/Session.ts'
import type * as Voucher from '../protocol/Voucher.ts'
import * as Chain from './Chain.ts'
import { abi } from './generated/PaymentManager.ts'
import * as Token from './Token.ts'

const uint = z.codec(z.string().regex(/^\d+$/), z.bigint(), { decode: BigInt, encode: String })
const hex = z.templateLiteral(['0x', z.string()])

/** Reads an order from JSON with `decode`, and writes it with `encode`. */
export const orderSchema = z.object({
  serviceId: uint,
  asset: hex,
  deposit: uint,
  maxPrice: uint,
  signer: hex,
  delegationId: hex,
  salt: hex,
  deadline: uint,
})

/** A request for one session. However often it is sent, it opens at most one, and none after its deadline. */
export type Order = z.output<typeof orderSchema>

export interface Terms {
  serviceId: bigint
  deposit: bigint
  maxPrice: bigint
  /** The key that will sign vouchers. By default, the client. An account's session key must name itself. */
  signer?: Address
  asset?: Address
  delegationId?: Hex
}

/** Who got what. The four parts after `amount` add up to the deposit. */
export interface Settlement {
  sessionId: bigint
  amount: bigint
  protocolFee: bigint
  delegatorShare: bigint
  operatorShare: bigint
  refund: bigint
}

const orderSeconds = 600
const statuses = [undefined, 'open', 'settled', 'reclaimed'] as const

function contract({ deployment }: Chain.Chain): { address: Address; abi: typeof abi } {
  return { address: deployment.contracts.paymentManager, abi }
}

/** A session as `getSession` returns it and `SessionOpened` carries it. */
export function from(id: bigint, raw: ReadContractReturnType<typeof abi, 'getSession'>): Session | undefined {
  const status = statuses[raw.status]
  const delegationId = raw.delegationId === zeroHash ? undefined : raw.delegationId
  return status && { ...raw, id, status, serviceId: BigInt(raw.serviceId), delegationId }
}

/** Undefined when there is no such session. Throws when the chain can't be reached. */
export async function get(
  chain: Chain.Chain,
  id: bigint,
  blockNumber?: bigint,
): Promise<Session | undefined> {
  const read = { ...contract(chain), functionName: 'getSession', args: [id], blockNumber } as const
  return from(id, await chain.client.readContract(read))
}

/** Ids run from 1 to this. */
export function count(chain: Chain.Chain, blockNumber?: bigint): Promise<bigint> {
  return chain.client.readContract({ ...contract(chain), functionName: 'sessionCount', blockNumber })
}

/** Store the order before sending it. Then `find` tells what became of it, whatever crashed in between. */
export async function order(chain: Chain.Chain, terms: Terms): Promise<Order> {
  return {
    serviceId: terms.serviceId,
    asset: terms.asset ?? chain.deployment.contracts.usdc,
    deposit: terms.deposit,
    maxPrice: terms.maxPrice,
    signer: terms.signer ?? zeroAddress,
    delegationId: terms.delegationId ?? zeroHash,
    salt: bytesToHex(crypto.getRandomValues(new Uint8Array(32))),
    deadline: BigInt((await Chain.now(chain)) + orderSeconds),
  }
}

/** The order's session; or `pending` while it can still open one; or `lapsed` once it never will. */
export async function find(
  chain: Chain.Chain,
  client: Address,
  { signer, salt, deadline }: Order,
): Promise<Session | 'pending' | 'lapsed'> {
  // All is read at one block, so that an order which lands in between is never called lapsed.
  const { number: blockNumber, timestamp } = await chain.client.getBlock()
  const id = await chain.client.readContract({
    ...contract(chain),
    functionName: 'sessionOfOrder',
    args: [client, signer === zeroAddress ? client : signer, salt],
    blockNumber,
  })
  const session = id === 0n ? undefined : await get(chain, id, blockNumber)
  return session ?? (timestamp < deadline ? 'pending' : 'lapsed')
}

/** Opens a session on the wallet's own gas, approving the deposit first if need be. Safe to repeat. */
export async function open(chain: Chain.Chain, wallet: Chain.Wallet, order: Order): Promise<Session> {
  const earlier = await find(chain, Chain.addressOf(wallet), order)
  if (typeof earlier === 'object') return earlier
  const data = encodeFunctionData({ abi, functionName: 'openOrder', args: [order] })
  const call = { to: contract(chain).address, data }
  const { logs, transactionHash } = await Token.spend(chain, wallet, call, order.deposit, order.asset)
  const [opened] = parseEventLogs({ abi, eventName: 'SessionOpened', logs: ownLogs(chain, logs) })
  const session = opened && from(opened.args.sessionId, opened.args.session)
  if (!session) throw new Error(`The wallet sent ${transactionHash} instead, which opened no session.`)
  return session
}

/** The EIP-3009 nonce that binds a payment to every term of its order. */
export function orderNonce(order: Order): Hex {
  return keccak256(encodeAbiParameters(getAbiItem({ abi, name: 'openOrder' }).inputs, [order]))
}

/** Asks the client for one signature, and returns a call that anyone can send to open its session. */
export async function gaslessOpenCall(
  chain: Chain.Chain,
  client: Chain.Signer,
  order: Order,
): Promise<Chain.Call> {
  const to = contract(chain).address
  const signature = await Token.authorize(chain, client, {
    asset: order.asset,
    to,
    value: order.deposit,
    validBefore: order.deadline,
    nonce: orderNonce(order),
  })
  const args = [client.address, order, signature] as const
  return { to, data: encodeFunctionData({ abi, functionName: 'openWithAuthorization', args }) }
}

/** The contract's own check of a voucher's signature, ERC-1271 included. */
export function acceptsVoucher(chain: Chain.Chain, voucher: Voucher.Signed): Promise<boolean> {
  return chain.client.readContract({ ...contract(chain), functionName: 'isSigned', args: [voucher] })
}

/** An amount of 0 needs no signature (`0x`), and refunds the whole deposit. */
export function settleCall(chain: Chain.Chain, voucher: Voucher.Signed): Chain.Call {
  const args = [voucher.sessionId, voucher.cumulativeAmount, voucher.signature] as const
  return { to: contract(chain).address, data: encodeFunctionData({ abi, functionName: 'settle', args }) }
}

/** The contract skips each voucher that it can't settle. */
export function settleBatchCall(chain: Chain.Chain, vouchers: readonly Voucher.Signed[]): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'settleBatch', args: [vouchers] })
  return { to: contract(chain).address, data }
}

export function reclaimCall(chain: Chain.Chain, id: bigint): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'reclaim', args: [id] })
  return { to: contract(chain).address, data }
}

/** The settlements in a receipt's logs. */
export function settlements(chain: Chain.Chain, logs: Log[]): Settlement[] {
  return parseEventLogs({ abi, eventName: 'SessionSettled', logs: ownLogs(chain, logs) }).map(
    ({ args }) => args,
  )
}

function ownLogs(chain: Chain.Chain, logs: Log[]): Log[] {
  return logs.filter(({ address }) => isAddressEqual(address, contract(chain).address))
}
