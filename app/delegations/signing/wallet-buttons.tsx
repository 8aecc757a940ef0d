'use client'

import { useMutation, useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useSite } from '../../_shell/site.tsx'
import { Button } from '../../_ui/button.tsx'
import { Problem } from '../problem.tsx'
import { type BitcoinWallet, bitcoinWallets, type Injected } from './wallets.ts'

interface Props {
  /** Stands before each wallet's name. */
  verb: string
  primary?: boolean
  act(wallet: BitcoinWallet): Promise<unknown>
  /** More buttons, for the same row. */
  children?: ReactNode
}

let lastUsed: string | undefined

/** A button for each Bitcoin wallet in this browser, and what went wrong with the last one pressed. */
export function WalletButtons({ verb, primary, act, children }: Props): ReactNode {
  const { local } = useSite()
  // An extension may arrive after the page has loaded.
  const { data: wallets = [] } = useQuery({
    queryKey: ['bitcoin wallets'],
    queryFn: () => bitcoinWallets(window as Injected, local),
    refetchInterval: 2000,
    networkMode: 'always',
  })
  const attempt = useMutation({
    mutationFn: act,
    networkMode: 'always',
    onSuccess: (_, { name }) => {
      lastUsed = name
    },
  })
  return (
    <>
      <div className="flex flex-wrap gap-2 empty:hidden">
        {wallets.map((wallet) => (
          <Button
            key={wallet.name}
            small={!primary}
            variant={primary && wallet.name === (lastUsed ?? wallets[0]?.name) ? 'primary' : 'secondary'}
            busy={attempt.isPending && attempt.variables.name === wallet.name}
            onClick={() => attempt.mutate(wallet)}
          >
            {verb} {wallet.name}
          </Button>
        ))}
        {children}
      </div>
      <Problem error={attempt.error} />
    </>
  )
}
