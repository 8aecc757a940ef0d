import { ArrowDown, ArrowUp, Plus, Trash2 } from 'lucide-react'
import type { ReactNode } from 'react'
import { mostSteps } from '../../../server/agents/spec.ts'
import { Button } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { TextArea } from '../../_ui/field.tsx'
import { type Editing, newStep, type StepForm } from './form.ts'
import { StepEditor } from './step-editor.tsx'

export function StepsCard({ form: { steps, answer }, problems, change }: Editing): ReactNode {
  const move = (step: StepForm, to: number): void =>
    change({ steps: steps.filter((each) => each !== step).toSpliced(to, 0, step) })
  return (
    <Card
      flush
      title="Steps"
      description={
        <>
          They run in order. In an argument, <code>{'{{input}}'}</code> is the run's input,{' '}
          <code>{'{{name}}'}</code> is an earlier step's output, and <code>{'{{name.rows[0]}}'}</code> reaches
          into JSON.
        </>
      }
    >
      <ol className="divide-y">
        {steps.map((step, index) => (
          <li key={step.id} aria-label={`Step ${index + 1}`} className="p-4 sm:px-5">
            <div className="mb-3 flex items-center gap-1">
              <h3 className="flex-1 font-semibold">Step {index + 1}</h3>
              <Button
                small
                variant="quiet"
                aria-label="Move up"
                disabled={index === 0}
                onClick={() => move(step, index - 1)}
              >
                <ArrowUp />
              </Button>
              <Button
                small
                variant="quiet"
                aria-label="Move down"
                disabled={index === steps.length - 1}
                onClick={() => move(step, index + 1)}
              >
                <ArrowDown />
              </Button>
              <Button
                small
                variant="quiet"
                aria-label="Remove"
                onClick={() => change({ steps: steps.toSpliced(index, 1) })}
              >
                <Trash2 />
              </Button>
            </div>
            <StepEditor
              step={step}
              previous={steps[index - 1]?.name ?? 'input'}
              problem={(path) => problems[`steps.${index}.${path}`]}
              change={(fields) =>
                change((form) => ({
                  steps: form.steps.map((each) => (each.id === step.id ? { ...each, ...fields } : each)),
                }))
              }
            />
          </li>
        ))}
      </ol>
      <div className="flex flex-col gap-4 border-t p-4 sm:px-5">
        <Button
          small
          className="self-start"
          disabled={steps.length >= mostSteps}
          onClick={() => change({ steps: [...steps, newStep(steps)] })}
        >
          <Plus /> Add a step
        </Button>
        <TextArea
          label="Answer"
          hint="Optional. Left blank, the answer is the last step's output."
          className="min-h-9! font-mono sm:text-[13px]"
          value={answer}
          error={problems.answer}
          onChange={({ target }) => change({ answer: target.value })}
        />
      </div>
    </Card>
  )
}
