'use client'

import Link from 'next/link'
import { usePathname } from 'next/navigation'
import { type ReactNode, useEffect, useRef } from 'react'

const sections = [
  { href: '/', title: 'Catalogue' },
  { href: '/agents', title: 'Agents' },
  { href: '/connect', title: 'Connect' },
  { href: '/budgets', title: 'Budgets' },
  { href: '/delegations', title: 'Delegations' },
  { href: '/audit', title: 'Audit' },
  { href: '/operate', title: 'Operate' },
  { href: '/stake', title: 'Stake' },
]

export function Navigation(): ReactNode {
  const [, first] = usePathname().split('/')
  const current = first === 'services' || first === 'operators' ? '/' : `/${first}`
  const strip = useRef<HTMLElement>(null)

  // On a phone the strip scrolls sideways, and the current section may be past its edge.
  useEffect(() => {
    const link = strip.current?.querySelector<HTMLElement>(`[href="${CSS.escape(current)}"]`)
    if (link) strip.current?.scrollTo({ left: link.offsetLeft - 120 })
  }, [current])

  return (
    <nav
      ref={strip}
      aria-label="Main"
      className="relative flex overflow-x-auto [scrollbar-width:none] max-lg:order-last max-lg:-mx-4 max-lg:min-w-full max-lg:grow max-lg:px-1.5"
    >
      {sections.map(({ href, title }) => (
        <Link
          key={href}
          href={href}
          prefetch={false}
          aria-current={href === current ? 'page' : undefined}
          className="flex h-10 items-center border-transparent border-y-2 px-2.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:border-b-accent aria-[current]:text-ink lg:h-14"
        >
          {title}
        </Link>
      ))}
    </nav>
  )
}
