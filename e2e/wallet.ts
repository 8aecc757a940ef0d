import type { Page } from '@playwright/test'
import { type Address, createWalletClient, type Hex, http, numberToHex } from 'viem'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import { chainOf } from '../app/_wallet/network.ts'
import type { Deployment } from '../sdk/protocol/Deployment.ts'

/** An EIP-1193 wallet that announces itself through EIP-6963. Its key stays outside the page. */
export interface TestWallet {
  address: Address
  key: Hex
  /** The network that it is on. It switches when asked, unless it is `declining`. */
  chainId: number
  /** While set, its user says no to every prompt. */
  declining: boolean
  /** The methods that would have opened a prompt, in order. */
  prompts: string[]
}

interface Request {
  method: string
  params?: unknown
}

type Answer = { result: unknown } | { error: { code: number; message: string } }

/** Runs in the page. */
function announce(): void {
  const listeners = new Map<string, Set<(value: unknown) => void>>()
  const provider = {
    on: (event: string, listener: (value: unknown) => void) =>
      listeners.set(event, (listeners.get(event) ?? new Set()).add(listener)),
    removeListener: (event: string, listener: (value: unknown) => void) =>
      listeners.get(event)?.delete(listener),
    async request(request: Request) {
      const answer = await (
        window as unknown as { askTestWallet(request: Request): Promise<Answer> }
      ).askTestWallet(request)
      if ('error' in answer) throw Object.assign(new Error(answer.error.message), answer.error)
      if (request.method === 'wallet_switchEthereumChain') {
        for (const listener of listeners.get('chainChanged') ?? [])
          listener((request.params as [{ chainId: Hex }])[0].chainId)
      }
      return answer.result
    },
  }
  const info = {
    uuid: crypto.randomUUID(),
    name: 'Test wallet',
    rdns: 'test.wallet',
    icon: 'data:image/png;base64,',
  }
  addEventListener('eip6963:requestProvider', () =>
    dispatchEvent(new CustomEvent('eip6963:announceProvider', { detail: { info, provider } })),
  )
}

export async function installWallet(page: Page, deployment: Deployment): Promise<TestWallet> {
  const key = generatePrivateKey()
  const account = privateKeyToAccount(key)
  const client = createWalletClient({ account, chain: chainOf(deployment), transport: http() })
  const wallet: TestWallet = {
    address: account.address,
    key,
    chainId: deployment.chainId,
    declining: false,
    prompts: [],
  }
  let permitted = false

  const prompted: Record<string, (params: never) => unknown> = {
    eth_requestAccounts() {
      permitted = true
      return [account.address]
    },
    wallet_switchEthereumChain([{ chainId }]: [{ chainId: Hex }]) {
      wallet.chainId = Number(chainId)
      return null
    },
    personal_sign: ([raw]: [Hex]) => account.signMessage({ message: { raw } }),
    eth_signTypedData_v4: ([, json]: [Address, string]) => account.signTypedData(JSON.parse(json)),
    eth_sendTransaction: ([{ to, data, value }]: [{ to: Address; data?: Hex; value?: Hex }]) =>
      client.sendTransaction({ to, data, value: BigInt(value ?? 0) }),
  }

  async function answer({ method, params }: Request): Promise<Answer> {
    if (method === 'eth_chainId') return { result: numberToHex(wallet.chainId) }
    if (method === 'eth_accounts') return { result: permitted ? [account.address] : [] }
    const act = prompted[method]
    if (!act && method.startsWith('wallet_')) return { error: { code: 4200, message: 'Unsupported method.' } }
    if (act) wallet.prompts.push(method)
    if (act && wallet.declining) return { error: { code: 4001, message: 'User rejected the request.' } }
    try {
      return { result: await (act ? act(params as never) : client.request({ method, params } as never)) }
    } catch (error) {
      const {
        code = -32603,
        details,
        message,
        data,
      } = error as Error & { code?: number; details?: string; data?: unknown }
      return { error: Object.assign({ code, message: details ?? message }, { data }) }
    }
  }

  await page.exposeFunction('askTestWallet', answer)
  await page.addInitScript(announce)
  return wallet
}
