import {
  type Abi,
  type Address,
  type DecodeFunctionDataReturnType,
  decodeFunctionData,
  encodeEventTopics,
  getAddress,
  type Hex,
  isAddressEqual,
  numberToHex,
} from 'viem'
import * as Accounts from '../../sdk/chain/Accounts.ts'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import type { Chain } from '../../sdk/chain/Chain.ts'
import { abi as accountAbi } from '../../sdk/chain/generated/AgentAccount.ts'
import { abi as factoryAbi } from '../../sdk/chain/generated/AgentAccountFactory.ts'
import { abi as usdcAbi } from '../../sdk/chain/generated/LocalUSDC.ts'
import { abi as managerAbi } from '../../sdk/chain/generated/PaymentManager.ts'
import { abi as reputationAbi } from '../../sdk/chain/generated/Reputation.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import type { Proof } from './plan.ts'
import { Refusal } from './refusal.ts'

export interface Allowed {
  /** The same for every spelling of one request, so that a copy with other bytes can't burn its payer's gas. */
  subject: string
  /** Whose daily gas it uses. */
  payer: Address
  /** It takes a working key's power away, and so may use the gas that is kept for that. */
  endsKey?: boolean
}

const notOurs = (): Refusal =>
  new Refusal(403, 'The facilitator pays gas only to open, rate and reclaim sessions and to manage budgets.')

function decode<const Of extends Abi>(abi: Of, data: Hex): DecodeFunctionDataReturnType<Of> {
  try {
    return decodeFunctionData({ abi, data })
  } catch {
    throw notOurs()
  }
}

/** Admits the calls that carry their own authority, so that anyone may send them. */
export async function allowCall(chain: Chain, to: Address, data: Hex): Promise<Allowed & { proof: Proof }> {
  const { usdc, paymentManager, reputation, accountFactory } = chain.deployment.contracts

  function payment(asset: Address, payer: Address, nonce: Hex): Allowed & { proof: Proof } {
    const args = { authorizer: payer, nonce }
    const topics = encodeEventTopics({ abi: usdcAbi, eventName: 'AuthorizationUsed', args }) as Hex[]
    return { subject: `pay:${payer}:${nonce}`, payer, proof: { address: asset, topics } }
  }

  async function clientOf(sessionId: bigint): Promise<Address> {
    const session = await Sessions.get(chain, sessionId)
    if (!session) throw new Refusal(422, `There is no session ${sessionId}.`)
    return session.client
  }

  if (isAddressEqual(to, paymentManager)) {
    const { functionName, args } = decode(managerAbi, data)
    if (functionName === 'openWithAuthorization') {
      return payment(args[1].asset, args[0], Sessions.orderNonce(args[1]))
    }
    if (functionName !== 'reclaim') throw notOurs()
    const [sessionId] = args
    const topics = encodeEventTopics({ abi: managerAbi, eventName: 'SessionReclaimed', args: { sessionId } })
    const proof = { address: to, topics: topics as Hex[] }
    return { subject: `reclaim:${sessionId}`, payer: await clientOf(sessionId), proof }
  }
  if (isAddressEqual(to, reputation)) {
    const { functionName, args } = decode(reputationAbi, data)
    if (functionName !== 'rateWithSignature') throw notOurs()
    const [sessionId, score] = args
    const topics = encodeEventTopics({ abi: reputationAbi, eventName: 'Rated', args: { sessionId } })
    const proof = { address: to, topics: topics as Hex[] }
    return { subject: `rate:${sessionId}:${score}`, payer: await clientOf(sessionId), proof }
  }
  if (isAddressEqual(to, accountFactory)) {
    const { functionName, args } = decode(factoryAbi, data)
    if (functionName !== 'fundAndGrant') throw notOurs()
    requireMoney(args[2].budget)
    return payment(usdc, args[0], Accounts.grantNonce(args[1], args[2]))
  }
  const { functionName, args } = decode(accountAbi, data)
  const owner = await Budgets.ownerOf(chain, to)
  if (functionName !== 'topUp' || !owner) throw notOurs()
  requireMoney(args[1])
  return payment(usdc, owner, Accounts.topUpNonce(args[0], args[2]))
}

/** A key's gas is its account's, and an owner's is their own, so no key can use up the gas for revoking it. */
export async function allowOperation(chain: Chain, operation: Accounts.Operation): Promise<Allowed> {
  const { account, nonce, callData } = operation
  const owner = await Budgets.ownerOf(chain, account)
  if (!owner) throw new Refusal(422, `There is no Farebox account at ${account}. Grant a budget to make one.`)
  const signer = getAddress(numberToHex(nonce >> 96n, { size: 20 }))
  const payer = signer === owner ? owner : account
  const { functionName, args } = decode(accountAbi, callData)

  if (nonce >> 96n === 0n) throw notOurs()
  switch (functionName) {
    case 'open':
      return { subject: `open:${account}:${args[0]}:${args[1].salt}`, payer }
    case 'rate':
      return { subject: `rate:${args[1]}:${args[2]}`, payer }
    case 'withdraw':
      // Any other asset is a stranger's code, run on our gas.
      if (!isAddressEqual(args[0], chain.deployment.contracts.usdc)) throw notOurs()
      return { subject: `operation:${account}:${nonce}`, payer }
    case 'reclaim':
    case 'creditRefunds':
    case 'grant':
      return { subject: `operation:${account}:${nonce}`, payer }
    case 'revoke': {
      // Any address can be revoked any number of times, but a working key only once.
      const key = await Budgets.get(chain, account, args[0])
      return { subject: `revoke:${account}:${args[0]}`, payer, endsKey: key && !key.revoked && !key.expired }
    }
    default:
      throw notOurs()
  }
}

/** Otherwise addresses that hold nothing could use up the day's gas. */
function requireMoney(amount: bigint): void {
  if (amount === 0n) throw new Refusal(422, 'The amount must be more than $0.')
}
