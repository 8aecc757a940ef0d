import {
  type Account,
  type Address,
  createPublicClient,
  type Hex,
  http,
  type LocalAccount,
  type PublicClient,
  type TransactionReceipt,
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

export function addressOf(wallet: Wallet): Address {
  return 'address' in wallet ? wallet.address : wallet.account.address
}

/** Unix seconds. An idle chain's last block is old, and a test chain's may be in the future. */
export async function now({ client }: Chain): Promise<number> {
  return Math.max(Number((await client.getBlock()).timestamp), Math.floor(Date.now() / 1000))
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
  call: Call,
): Promise<TransactionReceipt> {
  const account = addressOf(wallet)
  const estimate = await client.estimateGas({ ...call, account }).catch(Reverts.rethrow)
  const request = { ...call, gas: (estimate * 5n) / 4n, chain: client.chain }
  const hash = await inTurn(account, () =>
    'address' in wallet
      ? sendTransaction(client, { ...request, account: wallet })
      : wallet.sendTransaction(request),
  )

  const receipt = await client.waitForTransactionReceipt({ hash })
  if (receipt.status === 'success') return receipt
  await client.call({ ...call, account, blockNumber: receipt.blockNumber }).catch(Reverts.rethrow)
  throw new Reverts.RevertError(`Transaction ${hash} reverted. Only its gas was spent.`)
}
