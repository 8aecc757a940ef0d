import {
  type Account,
  type Address,
  createPublicClient,
  type Hex,
  http,
  type LocalAccount,
  type PublicClient,
  type TransactionReceipt,
  TransactionReceiptNotFoundError,
  type Transport,
  type TypedData,
  type TypedDataDefinition,
  type Chain as ViemChain,
  type WalletClient,
} from 'viem'
import { sendTransaction } from 'viem/actions'
import * as Deployment from '../protocol/Deployment.ts'
import * as Reverts from './Reverts.ts'
import * as Turns from './Turns.ts'

/** Farebox's contracts, and a way to reach them. */
export interface Chain {
  deployment: Deployment.Deployment
  client: PublicClient
}

/** A write, ready for a wallet, a `Sender` or the facilitator. */
export interface Call {
  to: Address
  data?: Hex
  value?: bigint
}

/** Signs messages and needs no gas. A viem local account is one. */
export interface Signer {
  address: Address
  signTypedData<
    const Types extends TypedData | Record<string, unknown>,
    Primary extends keyof Types = keyof Types,
  >(message: TypedDataDefinition<Types, Primary>): Promise<Hex>
}

/** Sends transactions on its own gas. */
export type Wallet = LocalAccount | WalletClient<Transport, ViemChain | undefined, Account>

export function connect(deployment: Deployment.Deployment, transport?: Transport): Chain {
  return { deployment, client: createClient(deployment, transport) }
}

export function createClient(
  { chainId, rpc }: Pick<Deployment.Deployment, 'chainId' | 'rpc'>,
  transport: Transport = http(rpc),
): PublicClient {
  const chain: ViemChain = {
    id: chainId,
    name: `chain ${chainId}`,
    nativeCurrency: { name: 'Ether', symbol: 'ETH', decimals: 18 },
    rpcUrls: { default: { http: [rpc] } },
  }
  const pollingInterval = Deployment.isLocal({ chainId }) ? 50 : 1000
  // With CCIP read on, a stranger's contract could make this process fetch any URL.
  return createPublicClient({ chain, transport, pollingInterval, cacheTime: 0, ccipRead: false })
}

/** The chain that an RPC serves. The error names only the RPC's host, as the rest of its URL may be a key. */
export function idOf(client: PublicClient): Promise<number> {
  return client.getChainId().catch((cause: unknown) => {
    const host = URL.parse(client.transport.url)?.host
    throw new Error(`The chain's RPC at ${host} does not answer.`, { cause })
  })
}

/** For a program's start: throws unless the RPC serves the deployment's chain, with the contracts on it. */
export async function assertDeployed({ client, deployment }: Chain): Promise<void> {
  const { chainId, contracts } = deployment
  const served = await idOf(client)
  if (served !== chainId) {
    throw new Error(`The RPC serves chain ${served}, but the deployment is on chain ${chainId}.`)
  }
  if (!(await client.getCode({ address: contracts.paymentManager }))) {
    throw new Error(
      `Chain ${chainId} has no PaymentManager at ${contracts.paymentManager}. Either the RPC is behind, or the deployment file is another chain's.`,
    )
  }
}

export function addressOf(wallet: Wallet): Address {
  return 'address' in wallet ? wallet.address : wallet.account.address
}

/** Unix seconds. An idle chain's last block is old, and a test chain's may be in the future. */
export async function now({ client }: Chain): Promise<number> {
  return Math.max(Number((await client.getBlock()).timestamp), Math.floor(Date.now() / 1000))
}

/** A gas limit for an estimate, with room for the chain to change before the transaction lands. */
export function withMargin(gas: bigint): bigint {
  return (gas * 5n) / 4n
}

export function nextPoll({ pollingInterval }: PublicClient): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, pollingInterval))
}

const lagPolls = 10

/**
 * Waits a little for this RPC to serve the state after a transaction that has landed. It may be behind the one that
 * saw it land, or give a receipt before that block's state, and then the caller's next read would be stale.
 */
export async function catchUp(client: PublicClient, hash: Hex): Promise<void> {
  for (let polls = 0; polls < lagPolls; polls++) {
    const isBehind = await Promise.all([
      client.getTransactionReceipt({ hash }),
      client.getBlockNumber(),
    ]).then(
      ([{ blockNumber }, head]) => head < blockNumber,
      (error: unknown) => error instanceof TransactionReceiptNotFoundError,
    )
    if (!isBehind) return
    await nextPoll(client)
  }
}

/** Each broadcast from a key waits for the one before, and so reads a fresh nonce. */
const inTurn = Turns.create()

/**
 * Simulates a call, sends it and waits for it. A revert throws `Reverts.RevertError`, in plain words.
 * Programs that must survive a restart or a fee spike use `Sender` instead.
 */
export async function send(
  { client }: Pick<Chain, 'client'>,
  wallet: Wallet,
  { nonce, ...call }: Call & { nonce?: number },
): Promise<TransactionReceipt> {
  const account = addressOf(wallet)
  const estimate = await client.estimateGas({ ...call, account }).catch(Reverts.rethrow)
  const request = { ...call, nonce, gas: withMargin(estimate), chain: client.chain }
  const hash = await inTurn(account, () =>
    'address' in wallet
      ? sendTransaction(client, { ...request, account: wallet })
      : wallet.sendTransaction(request),
  )

  const receipt = await client.waitForTransactionReceipt({ hash })
  await catchUp(client, receipt.transactionHash)
  if (receipt.status === 'success') return receipt
  await client.call({ ...call, account, blockNumber: receipt.blockNumber }).catch(Reverts.rethrow)
  throw new Reverts.RevertError(`Transaction ${hash} reverted. Only its gas was spent.`)
}
