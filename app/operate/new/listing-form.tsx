import { useMutation } from '@tanstack/react-query'
import { useRouter } from 'next/navigation'
import { type ReactNode, useState } from 'react'
import * as Amount from '../../../sdk/protocol/Amount.ts'
import { categoryLabel } from '../../_catalogue/standing.tsx'
import { ToolChecklist } from '../../_tools/tool-checklist.tsx'
import { type Outputs, rpc } from '../../_trpc/browser.tsx'
import { AmountField, useAmount } from '../../_ui/amount-field.tsx'
import { Button } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { TextField } from '../../_ui/field.tsx'
import { count } from '../../_ui/figures.ts'
import { Notice } from '../../_ui/notice.tsx'
import { usePlans } from '../../_wallet/transaction.tsx'
import { gasFor } from '../costs.ts'
import type { Draft } from '../plans.tsx'
import type { Choice } from './choice.ts'

function Findings({ choice: { rehearsal, notes } }: { choice: Choice }): ReactNode {
  return (
    <>
      {rehearsal && (
        <Notice
          tone={rehearsal.succeeded ? 'good' : 'warn'}
          title={`A trial call of ${rehearsal.tool} ${rehearsal.succeeded ? 'worked' : 'failed'}`}
        >
          <span className="wrap-anywhere">{rehearsal.text}</span>
        </Notice>
      )}
      {notes.length > 0 && (
        <Notice title="Some of it can't be sold">
          {notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
        </Notice>
      )}
    </>
  )
}

export function ListingForm({
  choice,
  offer,
}: {
  choice: Choice
  offer: Outputs['hosting']['offer']
}): ReactNode {
  const [router, transact] = [useRouter(), usePlans(() => import('../plans.tsx'))]
  const most = offer.quotas.toolsPerService
  const [tools, setTools] = useState(choice.tools.slice(0, most).map(({ name }) => name))
  const price = useAmount(Amount.toDecimal(choice.price))
  const toolsProblem =
    tools.length === 0 ? 'Choose at least one tool.' : tools.length > most && `Choose at most ${most} tools.`

  const publishing = useMutation({
    async mutationFn({ form, price }: { form: FormData; price: bigint }) {
      const field = (name: string): string => String(form.get(name)).trim()
      const category = `mcp:${field('category').toLowerCase().replace(/ +/g, '-')}`
      const input = {
        source: choice.source,
        tools,
        name: field('name'),
        summary: field('summary'),
        category,
        price,
      }
      const costs = { stake: offer.stakeNeeded, gas: await gasFor((await rpc.hosting.node.query())?.hotKey) }
      let draft: Draft | undefined
      await transact(({ publishPlan }) =>
        publishPlan(input, costs, async () => (draft = await rpc.hosting.add.mutate(input))),
      )
      // One that was left half-way is finished or deleted there.
      if (draft) router.push('/operate')
    },
  })

  return (
    <Card
      title="The listing"
      description="Buyers pay for each call that succeeds. A failure costs them nothing."
    >
      <form
        className="flex flex-col gap-4"
        onSubmit={(event) => {
          event.preventDefault()
          if (price.units !== undefined)
            publishing.mutate({ form: new FormData(event.currentTarget), price: price.units })
        }}
      >
        <Findings choice={choice} />
        <fieldset className="min-w-0 rounded-lg border p-3">
          <legend className="px-1 font-medium text-[13px]">
            Tools ({count(tools.length)} of {count(choice.tools.length)})
          </legend>
          <ToolChecklist
            tools={choice.tools}
            chosen={tools}
            disabled={choice.source.kind === 'pack'}
            onChange={setTools}
          />
          {toolsProblem && (
            <p role="alert" className="mt-2 text-bad text-xs">
              {toolsProblem}
            </p>
          )}
        </fieldset>
        <div className="grid grid-cols-1 gap-4 sm:grid-cols-3">
          <TextField label="Name" name="name" defaultValue={choice.name} maxLength={60} required />
          <TextField
            label="Category"
            name="category"
            defaultValue={categoryLabel(choice.category)}
            pattern="[A-Za-z0-9 \-]{1,60}"
            title="Letters, digits and spaces"
            required
          />
          <AmountField label="Price a call" amount={price} />
        </div>
        <TextField label="Summary" name="summary" defaultValue={choice.summary} maxLength={200} />
        {publishing.error && <Notice tone="bad">{publishing.error.message}</Notice>}
        <Button
          type="submit"
          variant="primary"
          className="self-end"
          busy={publishing.isPending}
          disabled={price.units === undefined || Boolean(toolsProblem)}
        >
          Review
        </Button>
      </form>
    </Card>
  )
}
