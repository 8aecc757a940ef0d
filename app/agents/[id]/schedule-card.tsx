'use client'

import { useMutation } from '@tanstack/react-query'
import { type ReactNode, useState } from 'react'
import type { Schedule } from '../../../server/agents/schedule.ts'
import { useTRPC } from '../../_trpc/browser.tsx'
import { Button } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { Dialog } from '../../_ui/dialog.tsx'
import { Facts } from '../../_ui/facts.tsx'
import { SelectField, TextArea, TextField } from '../../_ui/field.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { Time } from '../../_ui/time.tsx'
import type { AgentProps } from './agent-props.ts'

const presets = new Map([
  ['*/15 * * * *', 'Every 15 minutes'],
  ['0 * * * *', 'Every hour'],
  ['0 9 * * *', 'Every day at 9:00'],
  ['0 9 * * MON-FRI', 'Weekdays at 9:00'],
  ['0 9 * * MON', 'Mondays at 9:00'],
])

function ScheduleDialog({ agent, refresh, onClose }: AgentProps & { onClose(): void }): ReactNode {
  const { id, spec } = agent
  const [schedule, setSchedule] = useState<Schedule>(
    agent.schedule ?? {
      cron: '0 9 * * *',
      zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
      input: spec.sampleInput,
    },
  )
  const save = useMutation(
    useTRPC().agents.setSchedule.mutationOptions({ onSuccess: () => refresh().then(onClose) }),
  )
  const { cron, zone, input } = schedule
  const change = (fields: Partial<Schedule>): void => setSchedule({ ...schedule, ...fields })
  return (
    <Dialog
      title="Run on a schedule"
      description="A time is skipped while the scheduled run before it has not ended."
      onClose={onClose}
    >
      <form
        className="flex flex-col gap-4"
        onSubmit={(event) => {
          event.preventDefault()
          save.mutate({ id, schedule })
        }}
      >
        <SelectField
          label="When"
          value={presets.has(cron) ? cron : ''}
          onChange={({ target }) => change({ cron: target.value })}
        >
          {[...presets].map(([value, title]) => (
            <option key={value} value={value}>
              {title}
            </option>
          ))}
          <option value="">Other</option>
        </SelectField>
        <div className="grid grid-cols-2 gap-4">
          <TextField
            label="As cron"
            className="font-mono"
            value={cron}
            onChange={({ target }) => change({ cron: target.value })}
          />
          <TextField
            label="Time zone"
            value={zone}
            onChange={({ target }) => change({ zone: target.value })}
          />
        </div>
        <TextArea
          label="Input"
          className="font-mono sm:text-[13px]"
          value={input}
          onChange={({ target }) => change({ input: target.value })}
        />
        {save.error && <Notice tone="bad">{save.error.message}</Notice>}
        <div className="flex justify-end gap-2">
          {agent.schedule && (
            <Button variant="danger" onClick={() => save.mutate({ id, schedule: null })}>
              Turn off
            </Button>
          )}
          <Button type="submit" variant="primary" busy={save.isPending}>
            Save
          </Button>
        </div>
      </form>
    </Dialog>
  )
}

export function ScheduleCard(props: AgentProps): ReactNode {
  const { schedule } = props.agent
  const [isOpen, setOpen] = useState(false)
  return (
    <Card title="Schedule" description={!schedule && 'Have it run by itself.'}>
      <div className="flex flex-col gap-3">
        {schedule && (
          <Facts
            facts={{
              When: presets.get(schedule.cron) ?? <code>{schedule.cron}</code>,
              'Time zone': schedule.zone,
              Next: schedule.next ? <Time value={schedule.next} /> : 'Never',
            }}
          />
        )}
        <Button small className="self-start" onClick={() => setOpen(true)}>
          {schedule ? 'Change the schedule' : 'Set a schedule'}
        </Button>
      </div>
      {isOpen && <ScheduleDialog {...props} onClose={() => setOpen(false)} />}
    </Card>
  )
}
