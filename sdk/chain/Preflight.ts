import {
  type Address,
  BaseError,
  erc20Abi,
  HttpRequestError,
  type PublicClient,
  TimeoutError,
  zeroAddress,
  zeroHash,
} from 'viem'
import { entryPoint08Address } from 'viem/account-abstraction'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import * as Deployment from '../protocol/Deployment.ts'
import * as Blueprint from './Blueprint.ts'
import type * as Chain from './Chain.ts'
import * as DevKeys from './DevKeys.ts'
import { abi as usdcAbi } from './generated/LocalUSDC.ts'
import * as Reverts from './Reverts.ts'
import * as Token from './Token.ts'

/** Creation code that runs PUSH0, MCOPY and TSTORE, as the contracts do. */
const cancunProbe = '0x5f5f5f5e5f5f5d00'

/** Throws with every reason why the contracts would not work on this chain, on these terms. It sends nothing. */
export async function check(chain: Chain.Chain, terms: Blueprint.Terms): Promise<void> {
  const { client, deployment } = chain
  const { admin, treasury, sponsor, usdc } = terms
  for (const address of [admin, treasury, sponsor]) DevKeys.refuse(deployment, address)
  const faults = await Promise.all([
    !usdc && !Deployment.isLocal(deployment) && 'Give the address of its USDC.',
    [zeroAddress, usdc].includes(treasury) && `Fees paid to the treasury ${treasury} would be lost.`,
    sponsor === admin &&
      "The facilitator needs a key of its own: it lives on a server, and the deployer's administers the contracts.",
    (await client.getBlock()).baseFeePerGas === null && 'It has no EIP-1559 fees, which nodes pay by.',
    absent(client, 'CREATE2 deployer', Blueprint.create2),
    unless(client.call({ data: cancunProbe }), 'Its EVM is older than Cancun.'),
    usdc && tokenFault(chain, usdc),
    entryPointFault(chain, terms),
  ])
  const lines = faults.filter(Boolean)
  if (lines.length === 0) return
  throw new Error([`Nothing was sent to chain ${deployment.chainId}:`, ...lines].join('\n  '))
}

async function absent(client: PublicClient, name: string, address: Address): Promise<string | undefined> {
  return (await client.getCode({ address })) ? undefined : `It has no ${name} at ${address}.`
}

function isUnanswered(error: unknown): boolean {
  if (/rate limit|too many|capacity|quota/i.test(Reverts.rpcSaid(error) ?? '')) return true
  const isLost = (cause: unknown): boolean =>
    cause instanceof HttpRequestError || cause instanceof TimeoutError
  return error instanceof BaseError && error.walk(isLost) !== null
}

/** An RPC that fails says nothing about the chain. */
async function unless(probe: Promise<unknown>, fault: string): Promise<string | undefined> {
  try {
    return (await probe) === false ? fault : undefined
  } catch (error) {
    if (isUnanswered(error)) throw error
    return fault
  }
}

async function tokenFault(chain: Chain.Chain, address: Address): Promise<string | undefined> {
  const { client } = chain
  const decimals = (): Promise<number> =>
    client.readContract({ address, abi: erc20Abi, functionName: 'decimals' })
  return (
    (await absent(client, 'USDC', address)) ??
    (await unless(
      decimals().then((count) => count === 6),
      `${address} is not a token of 6 decimals.`,
    )) ??
    unless(payNothing(chain, address), `${address} doesn't take EIP-3009 signatures as USDC 2.2 does.`)
  )
}

/** Simulates the very call by which sessions are opened and budgets funded. */
async function payNothing(chain: Chain.Chain, asset: Address): Promise<void> {
  const payer = privateKeyToAccount(generatePrivateKey())
  const [to, validBefore] = [chain.deployment.contracts.paymentManager, 2n ** 63n]
  const signature = await Token.authorize(chain, payer, {
    asset,
    to,
    value: 0n,
    validBefore,
    nonce: zeroHash,
  })
  await chain.client.simulateContract({
    account: to,
    address: asset,
    abi: usdcAbi,
    functionName: 'receiveWithAuthorization',
    args: [payer.address, to, 0n, 0n, validBefore, zeroHash, signature],
  })
}

/** The paymaster's constructor refuses an EntryPoint whose interface is not that of version 0.8. */
async function entryPointFault(
  { client, deployment }: Chain.Chain,
  terms: Blueprint.Terms,
): Promise<string | undefined> {
  const { entryPoint } = deployment.contracts
  const missing = await absent(client, 'EntryPoint', entryPoint)
  if (missing) return entryPoint === entryPoint08Address ? undefined : missing
  const creation = { account: terms.admin, data: Blueprint.paymasterCreation(terms, entryPoint) }
  return unless(client.call(creation), `${entryPoint} is not an ERC-4337 EntryPoint of version 0.8.`)
}
