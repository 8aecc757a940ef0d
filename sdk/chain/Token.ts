import {
  type Address,
  domainSeparator,
  encodeFunctionData,
  erc20Abi,
  type Hex,
  parseAbi,
  type TransactionReceipt,
  type TypedDataDomain,
} from 'viem'
import * as Chain from './Chain.ts'
import * as Turns from './Turns.ts'

const abi = parseAbi([
  'function version() view returns (string)',
  'function DOMAIN_SEPARATOR() view returns (bytes32)',
  'function mint(address to, uint256 amount)',
])

/** The fields of both of EIP-3009's messages. */
export const authorizationFields = [
  { name: 'from', type: 'address' },
  { name: 'to', type: 'address' },
  { name: 'value', type: 'uint256' },
  { name: 'validAfter', type: 'uint256' },
  { name: 'validBefore', type: 'uint256' },
  { name: 'nonce', type: 'bytes32' },
] as const

export interface Authorization {
  asset: Address
  to: Address
  value: bigint
  validBefore: bigint
  nonce: Hex
}

export function balance(
  { client, deployment }: Chain.Chain,
  holder: Address,
  asset = deployment.contracts.usdc,
): Promise<bigint> {
  return client.readContract({ address: asset, abi: erc20Abi, functionName: 'balanceOf', args: [holder] })
}

export function transferCall({ deployment }: Chain.Chain, to: Address, amount: bigint): Chain.Call {
  const data = encodeFunctionData({ abi: erc20Abi, functionName: 'transfer', args: [to, amount] })
  return { to: deployment.contracts.usdc, data }
}

/** Only the local chain's USDC lets anyone mint. */
export function mintCall({ deployment }: Chain.Chain, to: Address, amount: bigint): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'mint', args: [to, amount] })
  return { to: deployment.contracts.usdc, data }
}

/** Approves exactly `amount`, unless the spender may already take that much. */
export async function allow(
  chain: Chain.Chain,
  wallet: Chain.Wallet,
  spender: Address,
  amount: bigint,
  asset = chain.deployment.contracts.usdc,
): Promise<void> {
  const token = { address: asset, abi: erc20Abi }
  const args = [Chain.addressOf(wallet), spender] as const
  if ((await chain.client.readContract({ ...token, functionName: 'allowance', args })) >= amount) return
  const data = encodeFunctionData({ ...token, functionName: 'approve', args: [spender, amount] })
  await Chain.send(chain, wallet, { to: asset, data })
}

/** An approval replaces the one before, so a wallet's payments go one at a time. */
const inTurn = Turns.create()

/** Sends a call that takes `amount` from the wallet, approving it first if need be. */
export function spend(
  chain: Chain.Chain,
  wallet: Chain.Wallet,
  call: Chain.Call,
  amount: bigint,
  asset?: Address,
): Promise<TransactionReceipt> {
  return inTurn(Chain.addressOf(wallet), async () => {
    await allow(chain, wallet, call.to, amount, asset)
    return Chain.send(chain, wallet, call)
  })
}

/** The token's EIP-712 domain. Its name differs from chain to chain, so the token is asked. */
export async function domain({ client, deployment }: Chain.Chain, asset: Address): Promise<TypedDataDomain> {
  const [name, version, separator] = await Promise.all([
    client.readContract({ address: asset, abi: erc20Abi, functionName: 'name' }),
    client.readContract({ address: asset, abi, functionName: 'version' }),
    client.readContract({ address: asset, abi, functionName: 'DOMAIN_SEPARATOR' }),
  ])
  const found = { name, version, chainId: deployment.chainId, verifyingContract: asset }
  if (domainSeparator({ domain: found }) !== separator) {
    throw new Error(`The token ${asset} doesn't sign as USDC does on chain ${deployment.chainId}.`)
  }
  return found
}

/** Signs an EIP-3009 `ReceiveWithAuthorization`, which only its payee can redeem. */
export async function authorize(
  chain: Chain.Chain,
  signer: Chain.Signer,
  { asset, ...terms }: Authorization,
): Promise<Hex> {
  return signer.signTypedData({
    domain: await domain(chain, asset),
    types: { ReceiveWithAuthorization: authorizationFields },
    primaryType: 'ReceiveWithAuthorization',
    message: { ...terms, from: signer.address, validAfter: 0n },
  })
}
