import { secp256k1 } from '@noble/curves/secp256k1.js'
import type { Page } from '@playwright/test'
import { p2wpkh, TEST_NETWORK, WIF } from '@scure/btc-signer'
import { Signer } from 'bip322-js'
import * as BitcoinAddress from '../sdk/protocol/BitcoinAddress.ts'

export const vendors = ['UniSat', 'Xverse', 'Leather', 'OKX'] as const

export type Vendor = (typeof vendors)[number]

/** Four extensions on one person's keys. They sign outside the page, with another BIP-322 library than ours. */
export interface BitcoinWallets {
  address(type: BitcoinAddress.Type): string
  sign(type: BitcoinAddress.Type, message: string): string
  /** While set, their user says no to signing. */
  declining: boolean
  /** While set, UniSat gives a test network's address. */
  onTestnet: boolean
  /** Moves them all to another account. */
  switchAccount(): void
  /** What each was asked to sign. */
  shown: string[]
}

type Reply = { resolve: unknown } | { reject: object }

/** Runs in the page. UniSat and OKX reject with an Error, and Leather with a JSON-RPC reply. */
function inject(): void {
  const method =
    (vendor: string, name: string) =>
    async (...args: unknown[]) => {
      const { askBitcoinWallet } = window as unknown as {
        askBitcoinWallet(...all: unknown[]): Promise<Reply>
      }
      const reply = await askBitcoinWallet(`${vendor}.${name}`, args)
      if ('resolve' in reply) return reply.resolve
      throw 'jsonrpc' in reply.reject ? reply.reject : Object.assign(new Error(), reply.reject)
    }
  const request = (vendor: string) => (name: string, params: unknown) => method(vendor, name)(params)
  Object.assign(window, {
    unisat: {
      requestAccounts: method('UniSat', 'requestAccounts'),
      signMessage: method('UniSat', 'signMessage'),
    },
    okxwallet: { bitcoin: { connect: method('OKX', 'connect'), signMessage: method('OKX', 'signMessage') } },
    XverseProviders: { BitcoinProvider: { request: request('Xverse') } },
    LeatherProvider: { request: request('Leather') },
  })
}

export async function installBitcoinWallets(page: Page): Promise<BitcoinWallets> {
  let key = secp256k1.utils.randomSecretKey()
  const wallets: BitcoinWallets = {
    address: (type) => BitcoinAddress.fromPublicKey(secp256k1.getPublicKey(key), type),
    sign: (type, message) => Signer.sign(WIF().encode(key), wallets.address(type), message),
    declining: false,
    onTestnet: false,
    switchAccount() {
      key = secp256k1.utils.randomSecretKey()
    },
    shown: [],
  }
  const { address } = wallets
  const rpc = (body: object) => ({ jsonrpc: '2.0', id: '1', ...body })
  const invalid = { code: -32602, message: 'Invalid parameters.' }

  function prompt(type: BitcoinAddress.Type, message: string): string | undefined {
    wallets.shown.push(message)
    return wallets.declining ? undefined : wallets.sign(type, message)
  }

  const signMessage = (type: BitcoinAddress.Type) => (message: string, format: string) => {
    if (format !== 'bip322-simple') return { reject: invalid }
    const signature = prompt(type, message)
    return signature
      ? { resolve: signature }
      : { reject: { code: 4001, message: 'User rejected the request.' } }
  }

  const xverseTypes = { payment: 'p2sh-p2wpkh', ordinals: 'p2tr' } as const
  const methods: Record<string, (...args: never[]) => Reply> = {
    'UniSat.requestAccounts': () => ({
      resolve: [
        wallets.onTestnet ? p2wpkh(secp256k1.getPublicKey(key), TEST_NETWORK).address : address('p2tr'),
      ],
    }),
    'UniSat.signMessage': signMessage('p2tr'),
    'OKX.connect': () => ({ resolve: { address: address('p2wpkh') } }),
    'OKX.signMessage': signMessage('p2wpkh'),
    'Xverse.wallet_connect'({ addresses: purposes }: { addresses: (keyof typeof xverseTypes)[] }) {
      const addresses = purposes.map((purpose) => ({ purpose, address: address(xverseTypes[purpose]) }))
      return { resolve: rpc({ result: { addresses } }) }
    },
    'Xverse.signMessage'(params: { address: string; message: string; protocol: string }) {
      const type = Object.values(xverseTypes).find((each) => address(each) === params.address)
      if (!type || params.protocol !== 'BIP322') return { resolve: rpc({ error: invalid }) }
      const signature = prompt(type, params.message)
      const error = { code: -32000, message: 'User rejected request to sign message' }
      return { resolve: rpc(signature ? { result: { signature, address: params.address } } : { error }) }
    },
    'Leather.getAddresses'() {
      const bitcoin = (['p2wpkh', 'p2tr'] as const).map((type) => ({
        symbol: 'BTC',
        type,
        address: address(type),
      }))
      const stacks = { symbol: 'STX', address: 'SP000000000000000000002Q6VF78' }
      return { resolve: rpc({ result: { addresses: [...bitcoin, stacks] } }) }
    },
    'Leather.signMessage'({ message, paymentType }: { message: string; paymentType: string }) {
      if (paymentType !== 'p2wpkh' && paymentType !== 'p2tr') return { reject: rpc({ error: invalid }) }
      const signature = prompt(paymentType, message)
      if (!signature) return { reject: rpc({ error: { code: 4001, message: 'User denied signing' } }) }
      return { resolve: rpc({ result: { signature, message, address: address(paymentType) } }) }
    },
  }

  await page.exposeFunction('askBitcoinWallet', (name: string, args: never[]) => methods[name](...args))
  await page.addInitScript(inject)
  return wallets
}
