'use client'

import { useMutation, useQuery } from '@tanstack/react-query'
import { Play } from 'lucide-react'
import dynamic from 'next/dynamic'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import * as Amount from '../../../../sdk/protocol/Amount.ts'
import { useSite } from '../../../_shell/site.tsx'
import { ArgumentsForm } from '../../../_tools/arguments-form.tsx'
import type { Parameter } from '../../../_tools/parameters.ts'
import { Button } from '../../../_ui/button.tsx'
import { Card } from '../../../_ui/card.tsx'
import { Empty } from '../../../_ui/empty.tsx'
import { SelectField } from '../../../_ui/field.tsx'
import { Skeleton } from '../../../_ui/loaded.tsx'
import type { Failure } from '../../../_wallet/failure.ts'
import { FailureNotice } from '../../../_wallet/failure-notice.tsx'
import { SignInButton } from '../../../_wallet/sign-in-button.tsx'
import { useTransaction } from '../../../_wallet/transaction.tsx'
import type { Offer } from './plans.ts'
import type { Outcome, Till } from './till.ts'

const OutcomePanel = dynamic(async () => (await import('./outcome.tsx')).OutcomePanel, {
  ssr: false,
  loading: Skeleton,
})
const SessionPanel = dynamic(async () => (await import('./session.tsx')).SessionPanel, { ssr: false })

interface ToolForm {
  name: string
  description: string | undefined
  parameters: Parameter[] | undefined
}

/** The paying client loads for someone who has signed in. Leaving the page settles what it has used. */
function useTill(offer: Offer): () => Promise<Till> {
  const site = useSite()
  const transact = useTransaction()
  const till = useRef<Promise<Till>>(undefined)
  useEffect(
    () => () => {
      till.current?.then(({ close }) => close())
      till.current = undefined
    },
    [],
  )
  return () => {
    const { user } = site
    if (!user) return Promise.reject(new Error('Sign in first.'))
    till.current ??= import('./till.ts').then(({ openTill }) => openTill(site, user, offer, transact))
    return till.current
  }
}

/** Give it a new `key` when the offer changes: it pays no more than the price that it was made with. */
export function Playground({ offer, tools }: { offer: Offer; tools: ToolForm[] }): ReactNode {
  const { user, local } = useSite()
  const till = useTill(offer)
  const [name, setName] = useState<string>()
  const tool = tools.find((each) => each.name === name) ?? tools[0]
  const tab = useQuery({
    queryKey: ['playground', offer.id],
    queryFn: async () => (await till()).tab(),
    enabled: !!user,
    refetchInterval: 15_000,
  })
  const call = useMutation<Outcome | undefined, Failure, { tool: string; args: Record<string, unknown> }>({
    mutationFn: async ({ tool, args }) => (await till()).call(tool, args),
    onSettled: () => tab.refetch(),
  })
  if (!tool) return null
  const label = offer.price > 0n ? `Call for ${Amount.format(offer.price)}` : 'Call for free'

  return (
    <div id="playground">
      <Card
        title="Playground"
        description={`A real call from your browser${local ? ', paid in test money' : ''}.`}
        flush
      >
        <div className="grid grid-cols-1 max-lg:divide-y lg:grid-cols-2 lg:divide-x">
          <div className="flex flex-col gap-4 p-4 sm:p-5">
            <SelectField
              label="Tool"
              hint={<span className="line-clamp-3">{tool.description}</span>}
              value={tool.name}
              onChange={(event) => setName(event.target.value)}
            >
              {tools.map((each) => (
                <option key={each.name} value={each.name}>
                  {each.name}
                </option>
              ))}
            </SelectField>
            <ArgumentsForm
              key={tool.name}
              parameters={tool.parameters}
              onSubmit={(args) => user && call.mutate({ tool: tool.name, args })}
            >
              {user ? (
                <Button type="submit" variant="primary" busy={call.isPending} className="self-start">
                  {!call.isPending && <Play />}
                  {label}
                </Button>
              ) : (
                <SignInButton className="self-start">Sign in to call</SignInButton>
              )}
            </ArgumentsForm>
          </div>
          <section aria-label="The answer" className="p-4 sm:p-5">
            {call.isPending ? (
              <Skeleton />
            ) : call.error ? (
              <FailureNotice failure={call.error} />
            ) : call.data ? (
              <OutcomePanel outcome={call.data} />
            ) : (
              <Empty icon={Play} title="The result appears here">
                With it come the voucher that paid and each message on the wire.
              </Empty>
            )}
          </section>
        </div>
        {tab.data && <SessionPanel key={tab.data.id} tab={tab.data} till={till} />}
      </Card>
    </div>
  )
}
