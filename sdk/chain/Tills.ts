import {
  type Address,
  encodeFunctionData,
  erc20Abi,
  getAbiItem,
  getCreate2Address,
  type Hex,
  isAddressEqual,
  keccak256,
  pad,
  parseEventLogs,
} from 'viem'
import type { Deployment } from '../protocol/Deployment.ts'
import type * as X402 from '../protocol/X402.ts'
import type * as Chain from './Chain.ts'
import { bytecode } from './generated/bytecode/Till.ts'
import { abi as usdcAbi } from './generated/LocalUSDC.ts'
import { abi } from './generated/PaymentManager.ts'
import * as Logs from './Logs.ts'

const bytecodeHash = keccak256(bytecode)

/** Where an operator is paid without a session. It can be paid before it is deployed. */
export function addressOf({ contracts }: Deployment, operator: Address): Address {
  return getCreate2Address({ from: contracts.paymentManager, salt: pad(operator), bytecodeHash })
}

/** Redeems an authorization and splits it. For the operator's hot key or owner. */
export function collectCall(
  { deployment }: Chain.Chain,
  serviceId: bigint,
  authorization: X402.Authorization,
): Chain.Call {
  const args = [serviceId, authorization.asset, authorization] as const
  const data = encodeFunctionData({ abi, functionName: 'collect', args })
  return { to: deployment.contracts.paymentManager, data }
}

/** Splits whatever an operator's till holds. Anyone may send it. */
export function forwardCall({ deployment }: Chain.Chain, operator: Address, asset: Address): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'forward', args: [operator, asset] })
  return { to: deployment.contracts.paymentManager, data }
}

/**
 * The transaction in which an authorization paid its payee, whoever sent it. A used nonce alone proves nothing:
 * the payer can cancel it, or spend it on another transfer.
 */
export async function findPayment(
  { client }: Chain.Chain,
  { asset, from, to, value, nonce }: X402.Authorization,
  sinceBlock: bigint,
): Promise<Hex | undefined> {
  const token = { address: asset, abi: usdcAbi }
  if (!(await client.readContract({ ...token, functionName: 'authorizationState', args: [from, nonce] }))) {
    return undefined
  }
  const head = await client.getBlockNumber()
  const event = getAbiItem({ abi: usdcAbi, name: 'AuthorizationUsed' })
  const args = { authorizer: from, nonce }
  const used = await Logs.earliest(sinceBlock, head, (range) =>
    client.getLogs({ address: asset, event, args, ...range }),
  )
  if (!used) return undefined
  const { logs } = await client.getTransactionReceipt({ hash: used.transactionHash })
  // USDC logs an authorization's transfer straight after its use.
  const next = logs.filter((log) => log.logIndex === used.logIndex + 1 && isAddressEqual(log.address, asset))
  const paid = parseEventLogs({ abi: erc20Abi, logs: next, eventName: 'Transfer', args: { from, to, value } })
  return paid.length > 0 ? used.transactionHash : undefined
}
