import {
  type Address,
  BaseError,
  ContractFunctionZeroDataError,
  type Hex,
  maxUint40,
  type ReadContractReturnType,
  zeroAddress,
  zeroHash,
} from 'viem'
import * as Chain from './Chain.ts'
import { abi } from './generated/AgentAccount.ts'
import { abi as factoryAbi } from './generated/AgentAccountFactory.ts'
import * as Logs from './Logs.ts'
import * as Token from './Token.ts'

/** What a session key may spend. The most that a stolen key loses is its budget. */
export interface Limits {
  /** The total over the key's life. */
  budget: bigint
  /** Per UTC day. */
  dailyCap: bigint
  maxPrice: bigint
  /** Unix seconds. */
  expiresAt: number
  /** Empty means any service. */
  services: readonly bigint[]
  /** The delegation that every session of the key names. */
  delegationId: Hex | undefined
}

/** Limits as an owner gives them. What is left out doesn't bind. */
export type Grant = Pick<Limits, 'budget'> & Partial<Limits>

export interface Budget {
  limits: Limits
  revoked: boolean
  expired: boolean
  /** Settled. */
  spent: bigint
  /** The deposits of open sessions. */
  locked: bigint
  /** The budget, less what is spent and locked. */
  free: bigint
  /** The part of `free` that today's cap allows. */
  freeToday: bigint
  /** The account's USDC, which all its keys share. */
  balance: bigint
  /** The largest deposit that the key can make now. */
  available: bigint
  open: bigint[]
  /** Closed sessions whose refunds count as free here, and which the key's next open credits on chain. */
  uncredited: bigint[]
}

/** The `expiresAt` of a key that doesn't expire. */
export const never = Number(maxUint40)

const daySeconds = 86_400
const least = (a: bigint, b: bigint): bigint => (a < b ? a : b)
const less = (limit: bigint, used: bigint): bigint => limit - least(limit, used)

function factory({ deployment }: Chain.Chain): { address: Address; abi: typeof factoryAbi } {
  return { address: deployment.contracts.accountFactory, abi: factoryAbi }
}

/** Limits as the contracts take them. */
export function toStruct({ budget, ...grant }: Grant): Limits & { delegationId: Hex } {
  return {
    budget,
    dailyCap: grant.dailyCap ?? budget,
    maxPrice: grant.maxPrice ?? budget,
    expiresAt: grant.expiresAt ?? never,
    services: grant.services ?? [],
    delegationId: grant.delegationId ?? zeroHash,
  }
}

/** The owner's one account. It can take USDC before it exists. */
export function accountOf(chain: Chain.Chain, owner: Address): Promise<Address> {
  return chain.client.readContract({ ...factory(chain), functionName: 'accountOf', args: [owner] })
}

/** Undefined for any address that isn't an account from our factory. */
export async function ownerOf(chain: Chain.Chain, account: Address): Promise<Address | undefined> {
  const owner = await chain.client.readContract({
    ...factory(chain),
    functionName: 'ownerOf',
    args: [account],
  })
  return owner === zeroAddress ? undefined : owner
}

/** The first account to grant a key in a range of blocks. Anyone can grant any key, so name the one you expect. */
export async function grantor(
  chain: Chain.Chain,
  args: { key: Address; account?: Address },
  fromBlock: bigint,
  toBlock: bigint,
): Promise<Address | undefined> {
  const filter = { ...factory(chain), eventName: 'KeyGranted', args, strict: true } as const
  const grant = await Logs.earliest(fromBlock, toBlock, (range) =>
    chain.client.getContractEvents({ ...filter, ...range }),
  )
  return grant?.args.account
}

function fromStruct(limits: ReturnType<typeof toStruct>): Limits {
  return { ...limits, delegationId: limits.delegationId === zeroHash ? undefined : limits.delegationId }
}

type KeyBooks = ReadContractReturnType<typeof abi, 'getKey'>

function readKey({ client }: Chain.Chain, account: Address, key: Address): Promise<KeyBooks> {
  return client.readContract({ address: account, abi, functionName: 'getKey', args: [key] })
}

/** A key's limits in one request, for an account that `accountOf` gave. Undefined when it was never granted. */
export async function terms(
  chain: Chain.Chain,
  account: Address,
  key: Address,
): Promise<Pick<Budget, 'limits' | 'revoked'> | undefined> {
  try {
    const [books] = await readKey(chain, account, key)
    return books.granted ? { limits: fromStruct(books.limits), revoked: books.revoked } : undefined
  } catch (error) {
    const isUnmade =
      error instanceof BaseError && error.walk((cause) => cause instanceof ContractFunctionZeroDataError)
    if (isUnmade) return undefined
    throw error
  }
}

/** Undefined when the account has never granted the key. */
export async function get(chain: Chain.Chain, account: Address, key: Address): Promise<Budget | undefined> {
  return (await getAll(chain, account, [key]))[0]
}

/** `get` for each key, reading what they share once. */
export async function getAll(
  chain: Chain.Chain,
  account: Address,
  keys: Address[],
): Promise<(Budget | undefined)[]> {
  if (keys.length === 0 || !(await ownerOf(chain, account))) return keys.map(() => undefined)
  const [books, balance, now] = await Promise.all([
    Promise.all(keys.map((key) => readKey(chain, account, key))),
    Token.balance(chain, account),
    Chain.now(chain),
  ])
  return books.map((each) => toBudget(each, balance, now))
}

function toBudget([books, outstanding]: KeyBooks, balance: bigint, now: number): Budget | undefined {
  if (!books.granted) return undefined

  const today = Math.floor(now / daySeconds)
  let [used, usedToday, locked] = [books.used, books.day === today ? books.usedOnDay : 0n, 0n]
  for (const { open, day, deposit, spent } of outstanding) {
    if (open) locked += deposit
    else used -= deposit - spent
    if (!open && day === today) usedToday -= deposit - spent
  }
  const { limits, revoked } = books
  const expired = now >= limits.expiresAt
  const free = less(limits.budget, used)
  const freeToday = least(free, less(limits.dailyCap, usedToday))
  return {
    limits: fromStruct(limits),
    revoked,
    expired,
    spent: used - locked,
    locked,
    free,
    freeToday,
    balance,
    available: revoked || expired ? 0n : least(freeToday, balance),
    open: outstanding.filter(({ open }) => open).map(({ sessionId }) => sessionId),
    uncredited: outstanding.filter(({ open }) => !open).map(({ sessionId }) => sessionId),
  }
}
