'use client'

import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { type ReactNode, useDeferredValue, useState } from 'react'
import type * as Market from '../../../sdk/protocol/Market.ts'
import { parametersOf } from '../../_tools/parameters.ts'
import { useTRPC } from '../../_trpc/browser.tsx'
import { SelectField, TextField } from '../../_ui/field.tsx'
import { Loaded } from '../../_ui/loaded.tsx'
import { StepArguments, type StepProps } from './step-arguments.tsx'
import { ChosenTool, isSameTool, ToolLine, ToolPicker, toChoice, useListed } from './tool-picker.tsx'

function Named(props: StepProps): ReactNode {
  const { step, problem, change } = props
  const listed = useListed(step.tool)
  if (!step.tool) {
    const pick = (tool: Market.Tool): void =>
      change({ tool: toChoice(tool), isWritten: step.isWritten && takes(tool, step.arguments) })
    return <ToolPicker error={problem('tool')} onPick={pick} />
  }
  return (
    <>
      <ChosenTool choice={step.tool} action="Change" onClick={() => change({ tool: undefined })} />
      {listed !== undefined && <StepArguments {...props} tool={listed} />}
    </>
  )
}

function takes({ inputSchema }: Market.Tool, args: object): boolean {
  const names = parametersOf(inputSchema)?.map(({ name }) => name) ?? []
  return Object.keys(args).every((name) => names.includes(name))
}

function Described(props: StepProps): ReactNode {
  const { step, problem, change } = props
  const find = useDeferredValue(step.find.trim())
  const matches = useQuery(
    useTRPC().agents.matches.queryOptions({ find }, { placeholderData: keepPreviousData }),
  )
  const [picked, setPicked] = useState<Market.Tool>()
  const tools = matches.data ?? []
  const pattern =
    tools.find((tool) => isSameTool(tool, picked)) ??
    tools.find((tool) => step.isWritten && takes(tool, step.arguments)) ??
    tools[0]
  return (
    <>
      <TextField
        label="What the tool should do"
        hint="The run tries the best value for money that takes these arguments, then the next seller if that one fails."
        placeholder="convert CSV to JSON"
        maxLength={200}
        value={step.find}
        error={problem('find')}
        onChange={({ target }) => change({ find: target.value })}
      />
      {find && (
        <Loaded query={matches}>
          {() => (
            <fieldset className="flex min-w-0 flex-col gap-1.5">
              <legend className="mb-1.5 text-muted text-xs">
                {tools.length === 0
                  ? 'No tool matches these words now.'
                  : tools.length === 1
                    ? 'It matches now:'
                    : 'These match now. Take the arguments from:'}
              </legend>
              {tools.map((tool) => (
                <label
                  key={`${tool.serviceId} ${tool.name}`}
                  className="flex items-center gap-2.5 rounded-lg bg-sunken p-2.5"
                >
                  <input
                    type="radio"
                    name={`match-${step.id}`}
                    hidden={tools.length === 1}
                    className="size-4 shrink-0 accent-accent"
                    checked={tool === pattern}
                    onChange={() => {
                      setPicked(tool)
                      change({ isWritten: step.isWritten && takes(tool, step.arguments) })
                    }}
                  />
                  <ToolLine tool={tool} />
                </label>
              ))}
            </fieldset>
          )}
        </Loaded>
      )}
      {find && matches.data && <StepArguments {...props} tool={pattern ?? null} />}
    </>
  )
}

export function StepEditor(props: StepProps): ReactNode {
  const { step, problem, change } = props
  return (
    <div className="flex flex-col gap-4">
      <div className="grid grid-cols-1 gap-4 sm:grid-cols-2">
        <SelectField
          label="Tool"
          value={String(step.isFound)}
          onChange={({ target }) => change({ isFound: target.value === 'true' })}
        >
          <option value="false">One that I choose</option>
          <option value="true">Found when it runs</option>
        </SelectField>
        <TextField
          label="Name of its output"
          className="font-mono sm:text-[13px]"
          autoCapitalize="none"
          value={step.name}
          error={problem('name')}
          onChange={({ target }) => change({ name: target.value })}
        />
      </div>
      {step.isFound ? <Described {...props} /> : <Named {...props} />}
    </div>
  )
}
