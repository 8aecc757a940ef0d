import {
  BaseError,
  type DecodeErrorResultReturnType,
  decodeErrorResult,
  type Hex,
  isHex,
  parseAbi,
  RpcRequestError,
} from 'viem'
import * as Amount from '../protocol/Amount.ts'
import { abi as ours } from './generated/errors.ts'

const abi = [
  ...ours,
  ...parseAbi([
    'error Error(string reason)',
    'error FailedOp(uint256 opIndex, string reason)',
    'error FailedOpWithRevert(uint256 opIndex, string reason, bytes inner)',
  ]),
] as const

type Revert = DecodeErrorResultReturnType<typeof abi>
type Sentences = {
  [Each in Revert as Each['errorName']]?: string | ((args: Each['args']) => string)
}

const time = (seconds: bigint): string => new Date(Number(seconds) * 1000).toISOString().replace('.000', '')

const sentences: Sentences = {
  AlreadyRated: 'This session has already been rated.',
  AlreadyRegistered: 'This address is already an operator.',
  AmountExceedsDeposit: "The voucher is for more than the session's deposit.",
  AmountExceedsStake: ([staked]) => `Only ${Amount.format(staked)} is staked.`,
  AssetNotAccepted: ([asset]) => `The token ${asset} is not accepted here.`,
  BudgetExceeded: ([left]) =>
    `The key's budget has only ${Amount.format(left)} left. Its owner can top it up.`,
  CallNotAllowed: 'A session key can only open, rate and reclaim its own sessions.',
  DailyCapExceeded: ([left]) =>
    `The key's daily cap has only ${Amount.format(left)} left. It starts again at midnight UTC.`,
  DepositBelowPrice: ([deposit, price]) =>
    `A deposit of ${Amount.format(deposit)} doesn't cover one call at ${Amount.format(price)}.`,
  Error: ([reason]) => reasons.find(([pattern]) => pattern.test(reason))?.[1] ?? quote(reason),
  FailedOp: ([, reason]) => reasons.find(([pattern]) => pattern.test(reason))?.[1] ?? quote(reason),
  FailedOpWithRevert: ([, , inner]) => decode(inner),
  FreeService: 'This service is free, so it needs no session.',
  HotKeyTaken: 'That hot key already settles for another operator. Make a new one.',
  InvalidKey: "That address can't be a session key.",
  InvalidLength: ([field, least, most]) => `The length of a listing's ${field} must be ${least} to ${most}.`,
  InvalidPayment: 'The payment is for nothing, or in a token that the registry does not allow.',
  InvalidVoucher: "The voucher isn't signed by the session's client.",
  KeyAlreadyGranted: 'This key already has a budget. Top it up, or change its limits.',
  KeyExpired: 'This key has expired. Its owner can extend it.',
  KeyIsRevoked: 'This key was revoked. Connect a new one.',
  KeyNotGranted: 'This key has no budget on that account.',
  NoHotKeyConsent: "The hot key hasn't signed its consent to serve this operator.",
  NotAccountOwner: "Only the account's owner can do that.",
  NotEnoughGas: 'The transaction was given too little gas.',
  NotKeySession: 'Another key opened this session.',
  NotRegistered: ([operator]) => `${operator} is not a registered operator.`,
  NotServiceOperator: "Only the service's operator can do that.",
  NotSessionClient: "Only the session's client can rate it.",
  NotSessionOperator: "Only the session's operator can settle it.",
  NotSponsored: "This operation's gas must be paid by the marketplace's paymaster.",
  OperatorNotActive: ([operator]) => `The operator ${operator} is unregistered or below the minimum stake.`,
  OrderAlreadyOpened: ([id]) => `This order has already opened session ${id}.`,
  OrderLapsed: "The order's deadline has passed. Make a new one.",
  OwnableUnauthorizedAccount: "Only the contracts' administrator can do that.",
  PriceAboveMaximum: ([price, most]) =>
    `The price is ${Amount.format(price)} a call, above the limit of ${Amount.format(most)}.`,
  ProfileTooLong: "The operator's profile URI is too long.",
  SafeCastOverflowedUintDowncast: 'The amount is too large.',
  ScoreAboveMaximum: 'A score is at most 100.',
  ServiceNotActive: ([id]) => `Service ${id} is not on sale.`,
  ServiceNotGranted: ([id]) => `The key's budget doesn't cover service ${id}.`,
  SessionNotExpired: ([at]) => `The session can't be reclaimed before ${time(at)}.`,
  SessionNotOpen: 'The session is not open.',
  SessionNotSettled: 'Only a settled session can be rated.',
  StakeBelowMinimum: ([least]) => `An operator must stake at least ${Amount.format(least)}.`,
  StillUnbonding: ([at]) => `The stake is unbonding until ${time(at)}.`,
  TooManyServices: 'A key can be limited to at most 64 services.',
  ZeroAmount: 'There is nothing to move: the amount is zero.',
}

/** What USDC and the EntryPoint say. */
const refusedSignature =
  "USDC refused the payer's signature. A wallet with code must support ERC-1271, or pay its own gas."

const reasons: [RegExp, string][] = [
  [/exceeds balance/, "The payer doesn't hold enough USDC."],
  [/exceeds allowance/, "The payer hasn't approved enough USDC."],
  [/is blacklisted/, "The token's issuer has blocked one of the addresses."],
  [/^AA24/, "The signature isn't the payer's, or is for other terms."],
  [/invalid signature/, refusedSignature],
  [/is expired|^AA22|^AA32/, 'The signature has expired. Sign again.'],
  [/used or canceled|^AA25/, 'This signature has already been used.'],
  [/^AA31/, "The marketplace's paymaster has run out of ETH. Tell whoever runs it."],
  [/^AA34/, "The paymaster doesn't know this facilitator's key. Tell whoever runs the marketplace."],
]

/** A revert string can come from a stranger's contract. */
const quote = (reason: string): string => `The contract refused: ${JSON.stringify(reason.slice(0, 200))}.`

/** A contract's revert data as a sentence. */
export function decode(data: Hex): string {
  try {
    const { errorName, args } = decodeErrorResult({ abi, data })
    const sentence = sentences[errorName] ?? `The contract refused with ${errorName}.`
    return typeof sentence === 'string' ? sentence : sentence(args as never)
  } catch {
    return 'The contract refused, and gave no known reason.'
  }
}

/** The revert behind an error from viem. Undefined when the chain wasn't reached, or failed otherwise. */
export function find(error: unknown): RevertError | undefined {
  if (error instanceof RevertError) return error
  if (!(error instanceof BaseError)) return undefined
  const { data } = error.walk() as { data?: unknown }
  const raw = (error.walk((cause) => isHex((cause as { raw?: unknown }).raw)) as { raw?: Hex } | null)?.raw
  const found = isHex(data) ? data : raw
  if (!found && !/revert/i.test(error.details ?? '')) return undefined
  return new RevertError(decode(found ?? '0x'), { cause: error })
}

/**
 * Whether USDC would not take a payer's signature, here or at a facilitator. It asks an address with code through
 * ERC-1271 alone, which an EIP-7702 account's code may lack. Such a payer can still send transactions.
 */
export function isRefusedSignature(error: unknown): boolean {
  return error instanceof Error && error.message.includes(refusedSignature)
}

/** For `catch`: throws a revert in plain words, and anything else as it is. */
export function rethrow(error: unknown): never {
  throw find(error) ?? error
}

/** An RPC's own words, if it answered with an error. viem's message holds its URL, and so perhaps an API key. */
export function rpcSaid(error: unknown): string | undefined {
  const answer = error instanceof BaseError && error.walk((cause) => cause instanceof RpcRequestError)
  return answer instanceof RpcRequestError ? answer.details.slice(0, 200) : undefined
}

/** Any error from a read, a write or a wallet, as one sentence for a person. */
export function explain(error: unknown): string {
  const revert = find(error)
  if (revert) return revert.message
  if (error instanceof BaseError) return error.shortMessage
  return error instanceof Error ? error.message : String(error)
}

/** A contract refused, so no tokens moved. */
export class RevertError extends Error {
  override readonly name = 'Reverts.RevertError'
}
