import Link from 'next/link'
import type { ReactNode } from 'react'
import { Badge } from '../_ui/badge.tsx'
import { AccountButton } from '../_wallet/account-button.tsx'
import { Navigation } from './navigation.tsx'
import { ThemeSwitch } from './theme-switch.tsx'

export function Header({ local }: { local: boolean }): ReactNode {
  return (
    <header className="sticky top-0 z-30 border-b bg-surface">
      <a href="#content" className="link sr-only focus:not-sr-only focus:block focus:p-3">
        Skip to the content
      </a>
      <div className="mx-auto flex max-w-6xl flex-wrap items-center gap-x-5 px-4">
        <Link
          href="/"
          prefetch={false}
          className="flex h-14 items-center gap-2 font-semibold text-base tracking-tight max-lg:h-12"
        >
          <span className="size-6 bg-[url(/icon.svg)] bg-cover" />
          Farebox
        </Link>
        <Navigation />
        <div className="ml-auto flex items-center gap-1.5">
          {local && (
            <span className="flex max-sm:hidden">
              <Badge tone="warn">Local chain</Badge>
            </span>
          )}
          <ThemeSwitch />
          <AccountButton />
        </div>
      </div>
    </header>
  )
}
