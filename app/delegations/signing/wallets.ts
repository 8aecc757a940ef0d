import { hexToBytes } from 'viem'
import * as z from 'zod'
import * as Bip322 from '../../../sdk/protocol/Bip322.ts'
import * as BitcoinAddress from '../../../sdk/protocol/BitcoinAddress.ts'
import { portable } from '../../../sdk/protocol/Crypto.ts'
import { shorten } from '../../_ui/hash.tsx'
import { Failure } from '../../_wallet/failure.ts'

/** One vendor's way to give its addresses and to sign a message with BIP-322. */
export interface BitcoinWallet {
  name: string
  /** Of the active account, on whatever network the wallet is on. */
  connect(): Promise<string[]>
  sign(address: string, message: string): Promise<string>
}

interface MessageSigner {
  signMessage(message: string, type: 'bip322-simple'): Promise<string>
}

interface RpcProvider {
  request(method: string, params?: object): Promise<unknown>
}

/** What the extensions put on `window`. */
export interface Injected {
  unisat?: MessageSigner & { requestAccounts(): Promise<string[]> }
  okxwallet?: { bitcoin?: MessageSigner & { connect(): Promise<{ address: string }> } }
  XverseProviders?: { BitcoinProvider?: RpcProvider }
  BitcoinProvider?: RpcProvider
  LeatherProvider?: RpcProvider
}

const rpcFailure = z.object({ error: z.object({ code: z.number(), message: z.string().optional() }) })
const plainFailure = z.object({ code: z.number().optional(), message: z.string().optional() })
const addressList = z.object({ addresses: z.array(z.object({ address: z.string() })) })
const signed = z.object({ signature: z.string() })

/** Xverse resolves with its JSON-RPC error, and Leather rejects with it. */
async function ask<Result>(reply: Promise<unknown>, result: z.ZodType<Result>): Promise<Result> {
  const answer = await reply
  if (rpcFailure.safeParse(answer).success) throw answer
  const parsed = z.object({ result }).safeParse(answer)
  if (!parsed.success) throw new Error('Its answer was not understood.')
  return parsed.data.result as Result
}

async function addressesIn(reply: Promise<unknown>): Promise<string[]> {
  return (await ask(reply, addressList)).addresses.map(({ address }) => address)
}

function installed(injected: Injected): BitcoinWallet[] {
  const { unisat, LeatherProvider: leather } = injected
  const okx = injected.okxwallet?.bitcoin
  const xverse = injected.XverseProviders?.BitcoinProvider ?? injected.BitcoinProvider
  const found: (BitcoinWallet | undefined)[] = [
    unisat && {
      name: 'UniSat',
      connect: () => unisat.requestAccounts(),
      sign: (_, message) => unisat.signMessage(message, 'bip322-simple'),
    },
    xverse && {
      name: 'Xverse',
      connect: () => addressesIn(xverse.request('wallet_connect', { addresses: ['payment', 'ordinals'] })),
      sign: async (address, message) =>
        (await ask(xverse.request('signMessage', { address, message, protocol: 'BIP322' }), signed))
          .signature,
    },
    leather && {
      name: 'Leather',
      connect: () => addressesIn(leather.request('getAddresses')),
      async sign(address, message) {
        const paymentType = BitcoinAddress.decode(address)?.type
        return (await ask(leather.request('signMessage', { message, paymentType }), signed)).signature
      },
    },
    okx && {
      name: 'OKX',
      connect: async () => [(await okx.connect()).address],
      sign: (_, message) => okx.signMessage(message, 'bip322-simple'),
    },
  ]
  return found.filter((wallet) => wallet !== undefined)
}

async function demoSigner(): Promise<Bip322.Signer> {
  const { ensureDemoKey } = await import('../../_wallet/demo-key.ts')
  return Bip322.signer(portable, hexToBytes(ensureDemoKey()))
}

const demo: BitcoinWallet = {
  name: 'the demo key',
  connect: async () => [(await demoSigner()).address],
  sign: async (_, message) => (await demoSigner()).sign(message),
}

/** The wallets in this browser. The demo key exists on the local chain alone. */
export function bitcoinWallets(injected: Injected, local: boolean): BitcoinWallet[] {
  return [...installed(injected), ...(local ? [demo] : [])]
}

/** The last is Xverse's. */
const declines = [4001, -32000]

function explainFault({ name }: BitcoinWallet, error: unknown): never {
  const { code = 0, message } =
    rpcFailure.safeParse(error).data?.error ?? plainFailure.safeParse(error).data ?? {}
  if (declines.includes(code)) {
    throw new Failure(
      `You declined in ${name}`,
      'Nothing was signed. Try again, and approve it in your wallet.',
    )
  }
  throw new Failure(
    `${name} did not answer as it should`,
    `${message?.slice(0, 300) ?? ''} Nothing was signed. Unlock it and try again, or paste a signature.`,
  )
}

/** The wallet's addresses that can sign a delegation. There is at least one. */
export async function addressesOf(wallet: BitcoinWallet): Promise<string[]> {
  const all = await wallet.connect().catch((error: unknown) => explainFault(wallet, error))
  const usable = all.filter((address) => BitcoinAddress.decode(address))
  if (usable.length > 0) return usable
  throw new Failure(
    `${wallet.name} is on the wrong network`,
    'Delegations are signed by mainnet addresses, and need no coins. Switch it to Bitcoin mainnet, then try again.',
  )
}

/** Most wallets sign with whichever account is active, so that is checked before they are asked. */
export async function signWith(wallet: BitcoinWallet, address: string, message: string): Promise<string> {
  const held = await addressesOf(wallet)
  if (!held.includes(address)) {
    throw new Failure(
      'That is another account',
      `${shorten(address)} must sign this, and ${wallet.name} has ${held.map(shorten).join(' and ')}. Nothing was signed. Switch accounts or wallets, then try again.`,
    )
  }
  return wallet.sign(address, message).catch((error: unknown) => explainFault(wallet, error))
}
