import type { ReactNode } from 'react'
import { plural } from '../_ui/figures.ts'
import { Hash } from '../_ui/hash.tsx'
import { NameCell, Table } from '../_ui/table.tsx'
import { Time } from '../_ui/time.tsx'
import { serversOf } from './delivery.ts'
import { type Grant, titleOf } from './grant.ts'
import { useRevocations } from './queries.ts'
import { Standing } from './standing.tsx'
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

export function GrantTable({ grants }: { grants: Grant[] }): ReactNode {
  const lookup = useRevocations(grants)
  return (
    <Table
      label="Delegations"
      rows={grants}
      rowKey={({ id }) => id}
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
