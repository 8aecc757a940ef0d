'use client'

import { createContext, type ReactNode, use } from 'react'
import type { Address } from 'viem'
import type { Deployment } from '../../sdk/protocol/Deployment.ts'

/** What the server tells the browser on each page, so that one build serves any port and chain. */
export interface Site {
  deployment: Deployment
  /** Whether this is the local chain, which has demo wallets and a faucet. */
  local: boolean
  /** Whether nodes and relays may be on this machine, over plain http and ws. */
  allowsLoopback: boolean
  /** Whether the marketplace pays gas for its users. */
  sponsors: boolean
  walletConnectProjectId: string | undefined
  /** Who is signed in. */
  user: Address | undefined
}

const SiteContext = createContext<Site | undefined>(undefined)

export function SiteProvider({ site, children }: { site: Site; children: ReactNode }): ReactNode {
  return <SiteContext value={site}>{children}</SiteContext>
}

export function useSite(): Site {
  const site = use(SiteContext)
  if (!site) throw new Error('useSite needs a SiteProvider above it.')
  return site
}
