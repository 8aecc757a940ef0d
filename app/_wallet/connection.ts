import { type Account, type Chain, createWalletClient, http, type Transport, type WalletClient } from 'viem'
import { privateKeyToAccount } from 'viem/accounts'
import { type Config, type Connector, createConfig, injected } from 'wagmi'
import { connect, getConnection, getWalletClient, reconnect, switchChain } from 'wagmi/actions'
import { walletConnect } from 'wagmi/connectors/walletConnect'
import type { Site } from '../_shell/site.tsx'
import { shorten } from '../_ui/hash.tsx'
import { ensureDemoKey, findDemoKey } from './demo-key.ts'
import { Failure } from './failure.ts'
import { chainOf } from './network.ts'

export type Wallet = WalletClient<Transport, Chain, Account>

let shared: Config | undefined

function configOf({ deployment, walletConnectProjectId: projectId }: Site): Config {
  shared ??= createConfig({
    chains: [chainOf(deployment)],
    transports: { [deployment.chainId]: http() },
    connectors: [
      injected(),
      ...(projectId ? [walletConnect({ projectId, showQrModal: false, telemetryEnabled: false })] : []),
    ],
  })
  return shared
}

/** The wallets on offer. A bare `window.ethereum` is one only when no wallet has announced itself by name. */
export function connectors(site: Site): Connector[] {
  const all = configOf(site).connectors
  const named = all.some(({ id, type }) => type === injected.type && id !== 'injected')
  return all.filter(({ id }) => id !== 'injected' || (!named && 'ethereum' in window))
}

export function demoWallet({ deployment }: Site): Wallet {
  return createWalletClient({
    account: privateKeyToAccount(ensureDemoKey()),
    chain: chainOf(deployment),
    transport: http(),
  })
}

/** Connects a wallet, and has it switch to the marketplace's chain. */
export async function connectWallet(site: Site, connector: Connector): Promise<Wallet> {
  const config = configOf(site)
  if (getConnection(config).connector?.uid !== connector.uid) await connect(config, { connector })
  const { id: chainId, name } = chainOf(site.deployment)
  if ((await connector.getChainId()) !== chainId) {
    await switchChain(config, { chainId, connector }).catch(() => {
      throw new Failure(
        'Your wallet is on the wrong network',
        `Nothing was sent. Switch your wallet to ${name} (chain ${chainId}), then try again.`,
      )
    })
  }
  return getWalletClient(config, { chainId, connector })
}

/** The signed-in person's wallet, unlocked and on the right chain. */
export async function openWallet(site: Site): Promise<Wallet> {
  const demoKey = site.local && findDemoKey()
  if (demoKey && privateKeyToAccount(demoKey).address === site.user) return demoWallet(site)
  const config = configOf(site)
  const recent = await config.storage?.getItem('recentConnectorId')
  const connector = config.connectors.find(({ id }) => id === recent)
  if (!connector || !site.user) {
    throw new Failure(
      'Your wallet is not connected',
      'Nothing was sent. Sign out, then sign in with it again.',
    )
  }
  if (!getConnection(config).isConnected) await reconnect(config, { connectors: [connector] })
  const wallet = await connectWallet(site, connector)
  if (wallet.account.address !== site.user) {
    throw new Failure(
      'Your wallet is on another account',
      `Nothing was sent. Switch it back to ${shorten(site.user)}, or sign out and sign in as ${shorten(wallet.account.address)}.`,
    )
  }
  return wallet
}
