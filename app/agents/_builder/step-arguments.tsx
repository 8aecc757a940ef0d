'use client'

import { type ReactNode, useEffect, useState } from 'react'
import type * as Market from '../../../sdk/protocol/Market.ts'
import { type Parameter, parametersOf } from '../../_tools/parameters.ts'
import { Button } from '../../_ui/button.tsx'
import { TextArea, TextField } from '../../_ui/field.tsx'
import type { StepForm } from './form.ts'

export interface StepProps {
  step: StepForm
  /** The name of the output before this step's. */
  previous: string
  problem(path: string): string | undefined
  change(fields: Partial<StepForm>): void
}

/** The first required argument takes the output before, and the others the seller's examples. */
function suggest(parameters: Parameter[], previous: string): Record<string, string> {
  const required = parameters.filter((parameter) => parameter.required)
  const text = (example: unknown): string => (typeof example === 'string' ? example : JSON.stringify(example))
  return Object.fromEntries(
    required.map(({ name, example = '' }, index) => [name, index === 0 ? `{{${previous}}}` : text(example)]),
  )
}

function NewArgument({ onAdd }: { onAdd(name: string): void }): ReactNode {
  const [name, setName] = useState('')
  function add(): void {
    onAdd(name.trim())
    setName('')
  }
  return (
    <div className="flex items-end gap-2">
      <TextField
        label="Another argument's name"
        className="font-mono"
        value={name}
        onChange={({ target }) => setName(target.value)}
      />
      <Button disabled={!name.trim()} onClick={add}>
        Add
      </Button>
    </div>
  )
}

/** A field for each of the tool's arguments, and for any others that the step has. */
export function StepArguments({
  step,
  tool,
  previous,
  problem,
  change,
}: StepProps & { tool: Market.Tool | null }): ReactNode {
  const parameters = tool ? parametersOf(tool.inputSchema) : undefined
  const suggested = JSON.stringify(suggest(parameters ?? [], previous))
  const isBehind = !step.isWritten && suggested !== JSON.stringify(step.arguments)
  useEffect(() => {
    if (isBehind) change({ arguments: JSON.parse(suggested) })
  })

  const values = new Map(Object.entries(step.arguments))
  const known = new Map(parameters?.map((parameter) => [parameter.name, parameter]))
  /** A blank argument is left out, unless its field would then vanish under someone who is still typing. */
  function write(name: string, text: string): void {
    const next = new Map(values).set(name, text)
    if (!text && parameters) next.delete(name)
    change({ arguments: Object.fromEntries(next), isWritten: true })
  }

  return (
    <>
      {[...new Set([...known.keys(), ...values.keys()])].map((name) => {
        const { type, required, description, choices = [] } = known.get(name) ?? {}
        const among = choices.length > 0 ? ` One of: ${choices.map(String).join(', ')}.` : ''
        const stray = parameters && !type ? 'The tool takes no such argument. Clear it.' : undefined
        const lack = required && !values.has(name) ? 'The tool needs this.' : undefined
        return (
          <TextArea
            key={name}
            label={
              <>
                <span className="font-mono">{name}</span>{' '}
                <span className="font-normal text-muted">
                  {type && `${type}${required ? '' : ', optional'}`}
                </span>
              </>
            }
            hint={`${description ?? ''}${among}`.slice(0, 400) || undefined}
            error={problem(`arguments.${name}`) ?? stray ?? (step.isWritten ? lack : undefined)}
            rows={1}
            spellCheck={false}
            className="min-h-9! font-mono sm:text-[13px]"
            value={values.get(name) ?? ''}
            onChange={({ target }) => write(name, target.value)}
          />
        )
      })}
      {!parameters && <NewArgument onAdd={(name) => write(name, values.get(name) ?? '')} />}
    </>
  )
}
