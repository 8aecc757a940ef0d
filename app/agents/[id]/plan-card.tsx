import type { ReactNode } from 'react'
import * as Amount from '../../../sdk/protocol/Amount.ts'
import type { Spec } from '../../../server/agents/spec.ts'
import { Card } from '../../_ui/card.tsx'
import { Facts } from '../../_ui/facts.tsx'

export function PlanCard({ spec }: { spec: Spec }): ReactNode {
  const { planner, steps, tools, instructions, runCap, stepCap, askAbove, mayFind } = spec
  return (
    <Card title="Plan and limits">
      <div className="mb-3 border-b pb-3 text-[13px]">
        {planner === 'model' ? (
          <p className="line-clamp-5 whitespace-pre-wrap">{instructions}</p>
        ) : (
          <ol className="flex flex-col gap-1.5">
            {steps.map(({ name, tool, find }, index) => (
              <li key={name} className="flex gap-2">
                <span className="text-muted">{index + 1}.</span>
                <span className="line-clamp-2 min-w-0">
                  {tool ? <code>{tool.name}</code> : `Find a tool to ${find}`}
                </span>
              </li>
            ))}
          </ol>
        )}
      </div>
      <Facts
        facts={{
          'Chosen tools': planner === 'model' ? tools.length : undefined,
          'Finds tools': mayFind ? 'Yes' : 'No',
          'Cap per run': Amount.format(runCap),
          'Steps per run': stepCap,
          'Asks you': askAbove === undefined ? 'If a price rises' : `Above ${Amount.format(askAbove)}`,
        }}
      />
    </Card>
  )
}
