'use client'

import { type ReactNode, type SubmitEvent, useState } from 'react'
import { SelectField, TextArea, TextField } from '../_ui/field.tsx'
import { fromText, type Reading, readJson, toText, valueLabel } from './field-text.ts'
import type { Parameter } from './parameters.ts'

function ParameterField({
  parameter,
  name,
  error,
}: {
  parameter: Parameter
  name: string
  error?: string
}): ReactNode {
  const { kind, type, required, description, choices, fallback, example } = parameter
  const label = (
    <>
      <span className="font-mono">{parameter.name}</span>{' '}
      <span className="font-normal text-muted">
        {kind === 'json' ? `${type}, as JSON` : type}
        {required ? '' : ', optional'}
      </span>
    </>
  )
  const props = {
    name,
    label,
    error,
    hint: description,
    defaultValue: toText(parameter, example ?? fallback),
  }
  if (kind === 'number') return <TextField {...props} inputMode="decimal" />
  if (kind !== 'choice')
    return <TextArea {...props} spellCheck={false} className="min-h-9! font-mono sm:text-[13px]" />
  return (
    <SelectField {...props}>
      <option value="">{required ? 'Choose…' : 'Not set'}</option>
      {choices.map((choice, index) => (
        <option key={JSON.stringify(choice)} value={index}>
          {valueLabel(choice)}
        </option>
      ))}
    </SelectField>
  )
}

function readObject(text: string): Reading {
  const reading = readJson(text)
  if (reading.problem !== undefined || (reading.value instanceof Object && !Array.isArray(reading.value)))
    return reading
  return { problem: 'Write a JSON object, such as {"text": "hello"}.' }
}

interface Props {
  /** Without them, the arguments are written as JSON. */
  parameters: Parameter[] | undefined
  onSubmit(args: Record<string, unknown>): void
  /** The submit button. */
  children: ReactNode
}

/** A tool's form. Fields are named by position, since a seller's names could be anything. */
export function ArgumentsForm({ parameters, onSubmit, children }: Props): ReactNode {
  const [problems, setProblems] = useState<(string | undefined)[]>([])

  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault()
    const text = (index: number): string =>
      (event.currentTarget.elements.namedItem(`field-${index}`) as HTMLInputElement).value
    const readings = parameters?.map((parameter, index) => fromText(parameter, text(index))) ?? [
      readObject(text(0)),
    ]
    setProblems(readings.map(({ problem }) => problem))
    const values = readings.flatMap((reading) => (reading.problem === undefined ? [reading.value] : []))
    if (values.length < readings.length) return
    const entries = parameters
      ?.map(({ name }, index) => [name, values[index]])
      .filter(([, value]) => value !== undefined)
    onSubmit(entries ? Object.fromEntries(entries) : values[0])
  }

  return (
    <form onSubmit={submit} className="flex flex-col gap-4">
      {parameters?.map((parameter, index) => (
        <ParameterField
          key={parameter.name}
          parameter={parameter}
          name={`field-${index}`}
          error={problems[index]}
        />
      )) ?? (
        <TextArea
          name="field-0"
          label="Arguments, as JSON"
          defaultValue="{}"
          error={problems[0]}
          className="font-mono"
        />
      )}
      {children}
    </form>
  )
}
