import {
  type Address,
  bytesToBigInt,
  bytesToHex,
  concat,
  encodeAbiParameters,
  encodeFunctionData,
  getAbiItem,
  type Hex,
  keccak256,
  numberToHex,
  parseAbi,
  parseAbiParameters,
  toFunctionSelector,
} from 'viem'
import type * as Voucher from '../protocol/Voucher.ts'
import * as Budgets from './Budgets.ts'
import * as Chain from './Chain.ts'
import { abi } from './generated/AgentAccount.ts'
import { abi as factoryAbi } from './generated/AgentAccountFactory.ts'
import * as Ratings from './Ratings.ts'
import type { Order } from './Sessions.ts'
import * as Token from './Token.ts'

/** A call to an account, signed by its owner or a session key. A sponsor adds the gas to make a user operation. */
export interface Operation {
  account: Address
  /** The signer's address, a lane of 32 bits, and the place in that lane. */
  nonce: bigint
  callData: Hex
  /** `validUntil` in 6 bytes, then the signature of it, the nonce and the call. */
  signature: Hex
}

const signatureSeconds = 600
/** Keeps one call within the facilitator's gas cap. Later opens credit the rest. */
const creditsPerCall = 24

const deadline = async (chain: Chain.Chain): Promise<number> => (await Chain.now(chain)) + signatureSeconds
const random = (bytes: number): Uint8Array => crypto.getRandomValues(new Uint8Array(bytes))

export function createCall({ deployment }: Chain.Chain, owner: Address): Chain.Call {
  const data = encodeFunctionData({ abi: factoryAbi, functionName: 'createAccount', args: [owner] })
  return { to: deployment.contracts.accountFactory, data }
}

/** One signature makes the owner's account, pays the budget into it and grants a new key. Anyone can send it. */
export async function fundAndGrantCall(
  chain: Chain.Chain,
  owner: Chain.Signer,
  key: Address,
  grant: Budgets.Grant,
): Promise<Chain.Call> {
  const limits = Budgets.toStruct(grant)
  const { validBefore, signature } = await payIn(chain, owner, limits.budget, grantNonce(key, limits))
  const args = [owner.address, key, limits, validBefore, signature] as const
  const data = encodeFunctionData({ abi: factoryAbi, functionName: 'fundAndGrant', args })
  return { to: chain.deployment.contracts.accountFactory, data }
}

/** One signature pays an amount in and adds it to a key's budget. Anyone can send it. */
export async function topUpCall(
  chain: Chain.Chain,
  owner: Chain.Signer,
  key: Address,
  amount: bigint,
): Promise<Chain.Call> {
  const salt = bytesToHex(random(32))
  const { to, validBefore, signature } = await payIn(chain, owner, amount, topUpNonce(key, salt))
  const args = [key, amount, salt, validBefore, signature] as const
  return { to, data: encodeFunctionData({ abi, functionName: 'topUp', args }) }
}

/** The EIP-3009 nonce that binds a payment to a key and its limits. */
export function grantNonce(key: Address, limits: ReturnType<typeof Budgets.toStruct>): Hex {
  const selector = toFunctionSelector(getAbiItem({ abi, name: 'fundAndGrant' }))
  const layout = [{ type: 'bytes4' }, ...getAbiItem({ abi, name: 'grant' }).inputs] as const
  return keccak256(encodeAbiParameters(layout, [selector, key, limits]))
}

export function topUpNonce(key: Address, salt: Hex): Hex {
  const selector = toFunctionSelector(getAbiItem({ abi, name: 'topUp' }))
  const layout = parseAbiParameters('bytes4, address, bytes32')
  return keccak256(encodeAbiParameters(layout, [selector, key, salt]))
}

async function payIn(
  chain: Chain.Chain,
  owner: Chain.Signer,
  value: bigint,
  nonce: Hex,
): Promise<{ to: Address; validBefore: bigint; signature: Hex }> {
  const to = await Budgets.accountOf(chain, owner.address)
  const validBefore = BigInt(await deadline(chain))
  const terms = { asset: chain.deployment.contracts.usdc, to, value, validBefore, nonce }
  return { to, validBefore, signature: await Token.authorize(chain, owner, terms) }
}

/** For the owner. Grants a key from what the account holds, or replaces all its limits. */
export function grantCall(to: Address, key: Address, grant: Budgets.Grant): Chain.Call {
  return {
    to,
    data: encodeFunctionData({ abi, functionName: 'grant', args: [key, Budgets.toStruct(grant)] }),
  }
}

/** For the owner. */
export function revokeCall(to: Address, key: Address): Chain.Call {
  return { to, data: encodeFunctionData({ abi, functionName: 'revoke', args: [key] }) }
}

/** For the owner, who is the one paid. */
export function withdrawCall({ deployment }: Chain.Chain, to: Address, amount: bigint): Chain.Call {
  const args = [deployment.contracts.usdc, amount] as const
  return { to, data: encodeFunctionData({ abi, functionName: 'withdraw', args }) }
}

/** For the key that the order names as its signer. It first credits the refunds that the key is due. */
export async function openCall(chain: Chain.Chain, to: Address, order: Order): Promise<Chain.Call> {
  const closed = (await Budgets.get(chain, to, order.signer))?.uncredited.slice(0, creditsPerCall) ?? []
  return { to, data: encodeFunctionData({ abi, functionName: 'open', args: [order.signer, order, closed] }) }
}

/** For the key that opened the session. It credits the refund too. */
export function rateCall(to: Address, key: Address, sessionId: bigint, score: number): Chain.Call {
  const args = [key, sessionId, Ratings.checkScore(score)] as const
  return { to, data: encodeFunctionData({ abi, functionName: 'rate', args }) }
}

export function reclaimCall(to: Address, sessionId: bigint): Chain.Call {
  return { to, data: encodeFunctionData({ abi, functionName: 'reclaim', args: [sessionId] }) }
}

/** The calls that credit all of a key's refunds but those that one `openCall` does. */
export function creditCalls(to: Address, { uncredited }: Budgets.Budget): Chain.Call[] {
  const calls: Chain.Call[] = []
  for (let start = creditsPerCall; start < uncredited.length; start += creditsPerCall) {
    const args = [uncredited.slice(start, start + creditsPerCall)] as const
    calls.push({ to, data: encodeFunctionData({ abi, functionName: 'creditRefunds', args }) })
  }
  return calls
}

/** Each operation takes a random nonce lane, so one signer's operations never wait for each other. */
export async function sign(chain: Chain.Chain, signer: Chain.Signer, call: Chain.Call): Promise<Operation> {
  const { to: account, data: callData = '0x' } = call
  const [nonce, validUntil] = await Promise.all([
    chain.client.readContract({
      address: chain.deployment.contracts.entryPoint,
      abi: parseAbi(['function getNonce(address sender, uint192 key) view returns (uint256)']),
      functionName: 'getNonce',
      args: [account, (BigInt(signer.address) << 32n) | bytesToBigInt(random(4))],
    }),
    deadline(chain),
  ])
  const signature = await signer.signTypedData({
    domain: {
      name: 'FareboxAccount',
      version: '1',
      chainId: chain.deployment.chainId,
      verifyingContract: account,
    },
    types: {
      Operation: [
        { name: 'nonce', type: 'uint256' },
        { name: 'callData', type: 'bytes' },
        { name: 'validUntil', type: 'uint48' },
      ],
    },
    primaryType: 'Operation',
    message: { nonce, callData, validUntil },
  })
  return { account, nonce, callData, signature: concat([numberToHex(validUntil, { size: 6 }), signature]) }
}

/** A session key's voucher in the form that its account accepts through ERC-1271. */
export function wrapVoucher(voucher: Voucher.Signed): Voucher.Signed {
  const words = [voucher.sessionId, voucher.cumulativeAmount].map((word) => numberToHex(word, { size: 32 }))
  return { ...voucher, signature: concat([...words, voucher.signature]) }
}

/** Pays an amount in and sets a key's limits, with transactions alone, for an owner whose signature USDC refuses. */
export async function fundAndGrant(
  chain: Chain.Chain,
  wallet: Chain.Wallet,
  amount: bigint,
  { key, limits }: { key: Address; limits: Budgets.Grant },
): Promise<void> {
  const owner = Chain.addressOf(wallet)
  const account = await Budgets.accountOf(chain, owner)
  if (!(await Budgets.ownerOf(chain, account))) await Chain.send(chain, wallet, createCall(chain, owner))
  // The money goes first, or the key could spend what other keys were given.
  await Chain.send(chain, wallet, Token.transferCall(chain, account, amount))
  await Chain.send(chain, wallet, grantCall(account, key, limits))
}
