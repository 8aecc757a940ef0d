import type { ReactNode } from 'react'
import { AmountField, type AmountInput } from '../../_ui/amount-field.tsx'
import { Card } from '../../_ui/card.tsx'
import { Checkbox, TextField } from '../../_ui/field.tsx'
import type { Editing } from './form.ts'

export function LimitsCard({
  form,
  problems,
  change,
  isGranted,
}: Editing & { isGranted: boolean }): ReactNode {
  const amount = (field: 'budget' | 'runCap' | 'askAbove'): AmountInput => ({
    text: form[field],
    setText: (text) => change({ [field]: text }),
    units: undefined,
    problem: problems[field],
  })
  return (
    <Card
      title="Limits"
      description={
        isGranted
          ? "Its budget is on the chain: change it on the agent's page."
          : 'No planner and no tool can raise them.'
      }
    >
      <div className="flex flex-col gap-4">
        {!isGranted && (
          <AmountField
            label="Budget"
            hint="All that it can ever spend. If its key is stolen, this is the most that you lose."
            amount={amount('budget')}
          />
        )}
        <div className="grid grid-cols-2 gap-4">
          <AmountField label="Cap per run" amount={amount('runCap')} />
          <TextField
            label="Steps per run"
            inputMode="numeric"
            value={form.stepCap}
            error={problems.stepCap}
            onChange={({ target }) => change({ stepCap: target.value })}
          />
          <p className="col-span-2 -mt-2.5 text-muted text-xs">Each search and each call is a step.</p>
        </div>
        <AmountField
          label="Ask me above"
          hint="A dearer call waits for your approval. Blank never asks."
          amount={amount('askAbove')}
        />
        <Checkbox
          label="May find tools by itself"
          hint="It searches the marketplace during a run, within its budget and delegation."
          checked={form.mayFind}
          onChange={({ target }) => change({ mayFind: target.checked })}
        />
      </div>
    </Card>
  )
}
