'use client'

import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query'
import { useRouter } from 'next/navigation'
import { type ReactNode, type SubmitEvent, useState } from 'react'
import { flushSync } from 'react-dom'
import { type Draft, fromFile } from '../../../server/agents/spec.ts'
import { rpc, useTRPC } from '../../_trpc/browser.tsx'
import { Button, ButtonLink } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { TextArea, TextField } from '../../_ui/field.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { Screen } from '../../_ui/screen.tsx'
import { FileButton } from '../file-button.tsx'
import { type Editing, type Form, readForm, toForm } from './form.ts'
import { LimitsCard } from './limits-card.tsx'
import { ModelCard } from './model-card.tsx'
import { StepsCard } from './steps-card.tsx'

const planners = [
  {
    id: 'steps',
    title: 'Steps',
    summary: 'A fixed pipeline of tool calls. It uses no model, and needs no key.',
  },
  {
    id: 'model',
    title: 'Model',
    summary: 'A language model reads your instructions and decides what to call.',
  },
] as const

function Basics({ form, problems, change }: Editing): ReactNode {
  return (
    <Card title="Agent">
      <div className="flex flex-col gap-4">
        <TextField
          label="Name"
          maxLength={60}
          value={form.name}
          error={problems.name}
          onChange={({ target }) => change({ name: target.value })}
        />
        <fieldset className="grid min-w-0 grid-cols-1 gap-3 sm:grid-cols-2">
          <legend className="mb-1.5 font-medium text-[13px]">Planner</legend>
          {planners.map(({ id, title, summary }) => (
            <label
              key={id}
              className="flex cursor-pointer gap-2.5 rounded-lg border border-edge p-3 has-checked:border-accent has-checked:bg-accent-soft"
            >
              <input
                type="radio"
                name="planner"
                checked={form.planner === id}
                onChange={() => change({ planner: id })}
                className="mt-0.5 size-4 shrink-0 accent-accent"
              />
              <span className="font-medium">
                {title}
                <span className="block font-normal text-muted text-xs">{summary}</span>
              </span>
            </label>
          ))}
        </fieldset>
        <TextArea
          label="Sample input"
          hint="Optional. The run form starts with it."
          spellCheck={false}
          className="font-mono sm:text-[13px]"
          value={form.sampleInput}
          error={problems.sampleInput}
          onChange={({ target }) => change({ sampleInput: target.value })}
        />
      </div>
    </Card>
  )
}

export function Builder({
  initial,
  editing,
}: {
  initial: Form
  editing?: { id: string; isGranted: boolean }
}): ReactNode {
  const [router, queries] = [useRouter(), useQueryClient()]
  const [form, setForm] = useState(initial)
  const [isChecked, setChecked] = useState(false)
  const [fileProblem, setFileProblem] = useState<string>()
  const models = useQuery(useTRPC().models.list.queryOptions())
  const modelId = (models.data?.find(({ id }) => id === form.modelId) ?? models.data?.[0])?.id
  const { draft, problems } = readForm(form)
  if (form.planner === 'model' && !modelId) problems.modelId = 'Add a model, or use the steps planner.'
  const [firstProblem] = Object.values(problems)

  const save = useMutation({
    async mutationFn(spec: Draft) {
      if (!editing) return rpc.agents.create.mutate({ spec, modelId })
      await rpc.agents.update.mutate({ id: editing.id, spec, modelId })
      return editing.id
    },
    async onSuccess(id) {
      await queries.invalidateQueries({ refetchType: 'none' })
      router.push(`/agents/${id}`)
    },
  })

  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault()
    flushSync(() => setChecked(true))
    if (firstProblem) event.currentTarget.querySelector<HTMLElement>('[aria-invalid=true]')?.focus()
    else save.mutate(draft)
  }

  function load(text: string): void {
    try {
      setForm(toForm(fromFile(text)))
      setFileProblem(undefined)
    } catch (error) {
      setFileProblem((error as Error).message)
    }
  }

  const props: Editing = {
    form: { ...form, modelId },
    problems: isChecked ? problems : {},
    change: (fields) =>
      setForm((now) => ({ ...now, ...(typeof fields === 'function' ? fields(now) : fields) })),
  }
  const failure = (isChecked && firstProblem) || save.error?.message
  return (
    <Screen
      title={editing ? 'Edit agent' : 'New agent'}
      description={
        editing
          ? 'Runs that have started keep the agent as it was.'
          : 'It can spend nothing until you grant it a budget, which comes next.'
      }
      action={<FileButton label="Import" onText={load} />}
    >
      {fileProblem && (
        <Notice tone="bad" title="Nothing was imported">
          <span className="whitespace-pre-wrap">{fileProblem}</span>
        </Notice>
      )}
      <form
        noValidate
        onSubmit={submit}
        className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[1fr_21rem]"
      >
        <div className="flex min-w-0 flex-col gap-4">
          <Basics {...props} />
          {form.planner === 'model' ? <ModelCard {...props} /> : <StepsCard {...props} />}
        </div>
        <div className="flex flex-col gap-4 lg:sticky lg:top-18">
          <LimitsCard {...props} isGranted={editing?.isGranted ?? false} />
          {failure && (
            <Notice tone="bad" title="It is not saved yet">
              {failure}
            </Notice>
          )}
          <div className="flex justify-end gap-2">
            <ButtonLink href={editing ? `/agents/${editing.id}` : '/agents'}>Cancel</ButtonLink>
            <Button type="submit" variant="primary" busy={save.isPending || save.isSuccess}>
              {editing ? 'Save' : 'Create agent'}
            </Button>
          </div>
        </div>
      </form>
    </Screen>
  )
}
