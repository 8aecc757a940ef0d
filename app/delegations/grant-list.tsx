'use client'

import { Signature } from 'lucide-react'
import dynamic from 'next/dynamic'
import type { ReactNode } from 'react'
import { useSite } from '../_shell/site.tsx'
import { ButtonLink } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Empty } from '../_ui/empty.tsx'
import { Loaded, ShowMore, Skeleton } from '../_ui/loaded.tsx'
import { useGrants } from './listing.ts'

const GrantTable = dynamic(async () => (await import('./grant-table.tsx')).GrantTable, {
  ssr: false,
  loading: Skeleton,
})

export function GrantList(): ReactNode {
  const query = useGrants()
  const description = useSite().user
    ? 'Those in your account, and any that only this browser has.'
    : 'Those in this browser. Sign in to keep them in an account, and to give them budgets.'
  return (
    <Card title="Your delegations" description={description} flush>
      <Loaded query={query}>
        {(grants) =>
          grants.length > 0 ? (
            <GrantTable grants={grants} />
          ) : (
            <Empty
              icon={Signature}
              title="No delegation yet"
              action={<ButtonLink href="/delegations/new">Compose one</ButtonLink>}
            >
              Name the servers and tools that an agent may call, sign it with a Bitcoin address, and add a
              budget if it is to pay.
            </Empty>
          )
        }
      </Loaded>
      <ShowMore query={query} />
    </Card>
  )
}
