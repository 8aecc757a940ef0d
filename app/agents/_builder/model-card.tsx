'use client'

import { useMutation, useQuery } from '@tanstack/react-query'
import { type ReactNode, useState } from 'react'
import { mostTools } from '../../../server/agents/spec.ts'
import { useTRPC } from '../../_trpc/browser.tsx'
import { Button } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { SelectField, TextArea } from '../../_ui/field.tsx'
import { Loaded } from '../../_ui/loaded.tsx'
import { ConfirmButton } from '../confirm-button.tsx'
import type { Editing } from './form.ts'
import { ModelDialog } from './model-dialog.tsx'
import { ChosenTool, ToolPicker, toChoice } from './tool-picker.tsx'

function ModelField({ form, problems, change }: Editing): ReactNode {
  const trpc = useTRPC()
  const models = useQuery(trpc.models.list.queryOptions())
  const remove = useMutation(trpc.models.remove.mutationOptions({ onSuccess: () => models.refetch() }))
  const [isAdding, setAdding] = useState(false)
  const own = models.data?.find(({ id, host }) => id === form.modelId && host)
  async function onAdded(modelId: string): Promise<void> {
    await models.refetch()
    change({ modelId })
    setAdding(false)
  }
  return (
    <Loaded query={models}>
      {(list) => (
        <div className="flex flex-wrap items-start gap-2">
          <div className="min-w-0 flex-1 basis-60">
            <SelectField
              label="Model"
              value={form.modelId ?? ''}
              error={problems.modelId}
              onChange={({ target }) => change({ modelId: target.value })}
            >
              {list.length === 0 && <option value="">You have added none</option>}
              {list.map(({ id, name, host }) => (
                <option key={id} value={id}>
                  {name} ({host ?? "this marketplace's"})
                </option>
              ))}
            </SelectField>
          </div>
          <div className="flex gap-2 sm:mt-6.5">
            <Button onClick={() => setAdding(true)}>Add a model</Button>
            {own && (
              <ConfirmButton
                title={`Forget ${own.name}?`}
                description="Its key is deleted. Agents that use it fail until you give them another model."
                onConfirm={() => remove.mutateAsync({ id: own.id })}
              >
                Forget
              </ConfirmButton>
            )}
          </div>
          {isAdding && <ModelDialog onAdded={onAdded} onClose={() => setAdding(false)} />}
        </div>
      )}
    </Loaded>
  )
}

export function ModelCard(props: Editing): ReactNode {
  const { form, problems, change } = props
  const { tools } = form
  return (
    <>
      <Card title="Model" description="Its provider bills you for it, apart from the agent's budget.">
        <div className="flex flex-col gap-4">
          <ModelField {...props} />
          <TextArea
            label="Instructions"
            placeholder="What should it do with the run's input?"
            className="min-h-28"
            value={form.instructions}
            error={problems.instructions}
            onChange={({ target }) => change({ instructions: target.value })}
          />
        </div>
      </Card>
      <Card
        title="Tools"
        description={
          form.mayFind
            ? 'It starts with those that you choose, and can find more.'
            : 'It can call only those that you choose.'
        }
      >
        <div className="flex flex-col gap-2">
          {tools.map((choice, index) => (
            <ChosenTool
              key={`${choice.serviceId} ${choice.name}`}
              choice={choice}
              action="Remove"
              onClick={() => change({ tools: tools.toSpliced(index, 1) })}
            />
          ))}
          {tools.length < mostTools && (
            <ToolPicker except={tools} onPick={(tool) => change({ tools: [...tools, toChoice(tool)] })} />
          )}
        </div>
      </Card>
    </>
  )
}
