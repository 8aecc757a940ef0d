import { Bot, Plus } from 'lucide-react'
import type { Metadata } from 'next'
import Link from 'next/link'
import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { AgentRow } from '../../server/agents/agent-view.ts'
import { templates } from '../../server/agents/templates.ts'
import { api } from '../_trpc/server.ts'
import { Badge } from '../_ui/badge.tsx'
import { ButtonLink } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Empty } from '../_ui/empty.tsx'
import { Screen } from '../_ui/screen.tsx'
import { type Column, NameCell, Table } from '../_ui/table.tsx'
import { Time } from '../_ui/time.tsx'
import { privatePage } from './private-page.tsx'
import { RunBadge } from './run-badge.tsx'

export const metadata: Metadata = { title: 'Agents' }

const columns: Column<AgentRow>[] = [
  { header: 'Agent', cell: ({ id, name }) => <NameCell href={`/agents/${id}`}>{name}</NameCell> },
  { header: 'Planner', wide: true, cell: ({ planner }) => (planner === 'model' ? 'Model' : 'Steps') },
  {
    header: 'Status',
    cell: ({ lastRun, waiting }) =>
      lastRun ? (
        <RunBadge run={waiting > 0 ? { state: 'waiting', outcome: null } : lastRun} />
      ) : (
        <span className="text-muted">Never run</span>
      ),
  },
  { header: 'Last run', wide: true, cell: ({ lastRun }) => lastRun && <Time value={lastRun.createdAt} /> },
  { header: 'Spent', end: true, cell: ({ spent }) => Amount.format(spent) },
]

function Templates(): ReactNode {
  return (
    <section className="mt-4">
      <h2 className="font-semibold text-[15px] tracking-tight">Start from a template</h2>
      <ul className="mt-3 grid grid-cols-1 gap-3 sm:grid-cols-2 lg:grid-cols-4">
        {Object.entries(templates).map(([id, { summary, draft }]) => (
          <li key={id} className="panel relative flex flex-col items-start gap-1.5 p-4 hover:border-edge">
            <Link
              href={`/agents/new?template=${id}`}
              prefetch={false}
              className="font-semibold after:absolute after:inset-0"
            >
              {draft.name}
            </Link>
            <p className="mb-1.5 flex-1 text-[13px] text-muted">{summary}</p>
            {draft.planner === 'model' ? (
              <Badge tone="accent">Needs a model</Badge>
            ) : (
              <Badge>No model needed</Badge>
            )}
          </li>
        ))}
      </ul>
    </section>
  )
}

export default function AgentsPage(): Promise<ReactNode> {
  return privatePage(async () => (
    <Screen
      title="Agents"
      description="Agents find tools, pay for them within a budget, and rate what they used."
      action={
        <ButtonLink href="/agents/new" variant="primary">
          <Plus /> New agent
        </ButtonLink>
      }
    >
      <Card title="Your agents" flush>
        <Table
          label="Your agents"
          columns={columns}
          rows={await api.agents.list()}
          rowKey={({ id }) => id}
          empty={
            <Empty icon={Bot} title="You have no agents yet">
              Start from a template below. Under New agent you can build your own, or import a file.
            </Empty>
          }
        />
      </Card>
      <Templates />
    </Screen>
  ))
}
