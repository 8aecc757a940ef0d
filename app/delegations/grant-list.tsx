'use client'

import { Signature } from 'lucide-react'
import type { ReactNode } from 'react'
import { useSite } from '../_shell/site.tsx'
import { ButtonLink } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Empty } from '../_ui/empty.tsx'
import { plural } from '../_ui/figures.ts'
import { Hash } from '../_ui/hash.tsx'
import { Loaded, ShowMore } from '../_ui/loaded.tsx'
import { NameCell, Table } from '../_ui/table.tsx'
import { Time } from '../_ui/time.tsx'
import { serversOf } from './delivery.ts'
import { useGrants, useRevocations } from './queries.ts'
import type { Grant } from './shelf.ts'
import { Standing, titleOf } from './standing.tsx'
import { only } from './wording.ts'

function reach({ chain: { leaf }, services }: Grant): string {
  const [first, ...others] = serversOf(leaf.scopes)
  if (leaf.scopes.some((scope) => scope.name === 'mcp:invoke' && only(scope, 'server') === undefined)) {
    return 'Any server'
  }
  if (first === undefined) return plural(leaf.scopes.length, 'other scope')
  const name = services.find(({ endpoint }) => endpoint === first)?.name ?? first
  return others.length > 0 ? `${name} and ${others.length} more` : name
}

function Rows({ grants }: { grants: Grant[] }): ReactNode {
  const lookup = useRevocations(grants)
  return (
    <Table
      label="Delegations"
      rows={grants}
      rowKey={({ id }) => id}
      empty={
        <Empty
          icon={Signature}
          title="No delegation yet"
          action={<ButtonLink href="/delegations/new">Compose one</ButtonLink>}
        >
          Name the servers and tools that an agent may call, sign it with a Bitcoin address, and add a budget
          if it is to pay.
        </Empty>
      }
      columns={[
        {
          header: 'Name',
          cell: (row) => <NameCell href={`/delegations/${row.id}`}>{titleOf(row)}</NameCell>,
        },
        {
          header: 'Covers',
          wide: true,
          cell: (row) => <span className="block max-w-64 truncate">{reach(row)}</span>,
        },
        {
          header: 'Agent',
          wide: true,
          cell: (row) => <Hash value={row.chain.leaf.agent} label="the agent's address" />,
        },
        { header: 'Expires', wide: true, cell: (row) => <Time value={new Date(row.chain.leaf.expiresAt)} /> },
        { header: 'Status', end: true, cell: (row) => <Standing grant={row} lookup={lookup} /> },
      ]}
    />
  )
}

export function GrantList(): ReactNode {
  const query = useGrants()
  const description = useSite().user
    ? 'Those in your account, and any that only this browser has.'
    : 'Those in this browser. Sign in to keep them in an account, and to give them budgets.'
  return (
    <Card title="Your delegations" description={description} flush>
      <Loaded query={query}>{(grants) => <Rows grants={grants} />}</Loaded>
      <ShowMore query={query} />
    </Card>
  )
}
