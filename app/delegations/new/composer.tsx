'use client'

import { useRouter } from 'next/navigation'
import { type ReactNode, useState } from 'react'
import * as Amount from '../../../sdk/protocol/Amount.ts'
import * as BitcoinAddress from '../../../sdk/protocol/BitcoinAddress.ts'
import type { DelegationChain } from '../../../sdk/protocol/DelegationChain.ts'
import * as Scope from '../../../sdk/protocol/Scope.ts'
import { longestName } from '../../../server/delegations/notes.ts'
import { useSite } from '../../_shell/site.tsx'
import { Card } from '../../_ui/card.tsx'
import { Checkbox, SelectField, TextArea, TextField } from '../../_ui/field.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { SignInButton } from '../../_wallet/sign-in-button.tsx'
import { usePlans } from '../../_wallet/transaction.tsx'
import { type Suggestion, useBudget } from '../budget-fields.tsx'
import { CallCheck } from '../call-check.tsx'
import { serversOf } from '../delivery.ts'
import { type Grant, newGrant } from '../grant.ts'
import { Allowed, PlainWords, WideScopes } from '../plain-words.tsx'
import { useKeep } from '../queries.ts'
import { read } from '../reading.ts'
import { AddressField, OwnAddressField } from '../signing/address-field.tsx'
import { Review } from './review.tsx'
import { useTargets } from './targets.tsx'
import { expiryOf, fromParent, lifetimes, onDate, parseLimit, parseScopeLines, withParent } from './terms.ts'

/** What a link fills in. Anyone can write one, so all of it is shown and can be changed. */
export interface Prefill extends Suggestion {
  agent?: string
  name?: string
  services: bigint[]
  /** The page of this site to go back to. */
  back?: string
}

function Section(props: { title: string; description?: string; children: ReactNode }): ReactNode {
  return (
    <Card title={props.title} description={props.description}>
      <div className="flex flex-col gap-4">{props.children}</div>
    </Card>
  )
}

export function Composer({ prefill, parent: given }: { prefill: Prefill; parent?: Grant }): ReactNode {
  const [site, router, transact, keep] = [
    useSite(),
    useRouter(),
    usePlans(() => import('../budget-plan.tsx')),
    useKeep(),
  ]
  const [parent] = useState(given)
  const [start] = useState(() =>
    parent ? fromParent(parent.chain.leaf) : { typed: [], limit: '', lines: '' },
  )
  const [name, setName] = useState(prefill.name?.slice(0, longestName) ?? '')
  const [agentText, setAgent] = useState(prefill.agent ?? '')
  const [principalText, setPrincipal] = useState(parent?.chain.leaf.agent ?? '')
  const targets = useTargets({ services: prefill.services, typed: start.typed })
  const [lines, setLines] = useState(start.lines)
  const [limitText, setLimit] = useState(start.limit)
  const [expiry, setExpiry] = useState(parent ? withParent : 'In 7 days')
  const [date, setDate] = useState('')
  const [hasBudget, setHasBudget] = useState(prefill.key !== undefined)
  const budget = useBudget(prefill)
  const [isSigned, setSigned] = useState(false)

  const { value: agent } = read(() => BitcoinAddress.parse(agentText))
  const { value: principal } = read(() => BitcoinAddress.parse(principalText))
  const expiresAt = read(() => expiryOf(expiry, date, Date.now(), parent?.chain.leaf))
  const texts = read(() => [
    ...new Set([...targets.scopes(parseLimit(limitText)), ...parseScopeLines(lines)]),
  ])
  const scopes = texts.value?.map((text) => Scope.parse(text)) ?? []
  const servers = serversOf(scopes)
  const services = [...targets.services, ...(parent?.services ?? [])].filter(
    ({ id, endpoint }, index, all) =>
      all.findIndex((each) => each.id === id) === index && servers.includes(endpoint),
  )
  const extent = scopes.length > 0 && expiresAt.value !== undefined && { scopes, expiresAt: expiresAt.value }

  async function finish(chain: DelegationChain): Promise<void> {
    const choice = hasBudget ? budget.choice : undefined
    const grant = newGrant(chain, { name: name.trim(), services, key: choice?.key })
    await keep(grant)
    setSigned(true)
    const ending = choice && (await transact(({ budgetPlan }) => budgetPlan(site, grant, choice)))
    router.push((ending === 'done' && prefill.back) || `/delegations/${grant.id}`)
  }

  const blocker = isSigned ? (
    <Notice tone="good">It is signed and kept.</Notice>
  ) : hasBudget && !site.user ? (
    <SignInButton>Sign in to add the budget</SignInButton>
  ) : (
    hasBudget && !budget.choice && <Notice>Fill in the budget, or turn it off, and then you can sign.</Notice>
  )

  return (
    <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[7fr_5fr]">
      <div className="flex min-w-0 flex-col gap-4">
        <Section title="Who">
          <TextField
            label="Name"
            hint="Only you see it."
            placeholder="Claude on my laptop"
            maxLength={longestName}
            value={name}
            onChange={(event) => setName(event.target.value)}
          />
          <AddressField
            label="Agent's Bitcoin address"
            hint='The agent signs each call with it. "farebox connect" and "farebox key" each print one.'
            value={agentText}
            onChange={setAgent}
          />
          {!parent && <OwnAddressField value={principalText} onChange={setPrincipal} />}
        </Section>
        <Section title="What it may call" description="Services from the catalogue, or any MCP server.">
          {targets.fields}
          <details open={start.lines !== ''}>
            <summary className="text-[13px] text-muted">Write scopes yourself</summary>
            <div className="mt-3">
              <TextArea
                label="More scopes"
                hint="One on each line. The call limit below does not apply to them."
                error={read(() => parseScopeLines(lines)).problem}
                placeholder="mcp:invoke(tool=search,max_invocations<=50)"
                spellCheck={false}
                className="break-all font-mono"
                value={lines}
                onChange={(event) => setLines(event.target.value)}
              />
            </div>
          </details>
        </Section>
        <Section title="Limits">
          <div className="grid grid-cols-1 gap-4 sm:grid-cols-2">
            <SelectField label="Expires" value={expiry} onChange={(event) => setExpiry(event.target.value)}>
              {[...(parent ? [withParent] : []), ...Object.keys(lifetimes), onDate].map((title) => (
                <option key={title}>{title}</option>
              ))}
            </SelectField>
            <TextField
              label="Call limit"
              hint="Optional. For each tool that you name."
              error={read(() => parseLimit(limitText)).problem}
              inputMode="numeric"
              autoComplete="off"
              value={limitText}
              onChange={(event) => setLimit(event.target.value)}
            />
            {expiry === onDate && (
              <TextField
                type="datetime-local"
                label="Date and time"
                hint="In your own time zone."
                error={date ? expiresAt.problem : undefined}
                value={date}
                onChange={(event) => setDate(event.target.value)}
              />
            )}
          </div>
          <Checkbox
            label="Give it a budget"
            hint="USDC that it can spend only under this delegation. This takes an Ethereum wallet."
            checked={hasBudget}
            onChange={(event) => setHasBudget(event.target.checked)}
          />
          {hasBudget && budget.fields}
        </Section>
        <CallCheck scopes={scopes} />
      </div>
      <div className="flex min-w-0 flex-col gap-4 lg:sticky lg:top-18 lg:max-h-[calc(100dvh-5.5rem)] lg:overflow-y-auto">
        <Section title="In plain words" description={extent ? 'The agent may:' : undefined}>
          {extent ? (
            <>
              <PlainWords {...extent} services={services}>
                {hasBudget && budget.total.units !== undefined && (
                  <Allowed>Pay up to {Amount.format(budget.total.units)} in all for those calls</Allowed>
                )}
              </PlainWords>
              <WideScopes {...extent} />
            </>
          ) : (
            <p className="wrap-anywhere text-muted">
              {texts.problem ??
                expiresAt.problem ??
                'Choose a service or add a server, and the grant appears here.'}
            </p>
          )}
        </Section>
        <Section title="Sign it" description="It costs nothing and moves no coins.">
          {extent && texts.value && agent && principal ? (
            <Review
              terms={{ principal, agent, scopes: texts.value, expiry, date }}
              parent={parent?.chain}
              blocker={blocker}
              onSigned={finish}
            />
          ) : (
            <p className="text-muted">
              Still needed:{' '}
              {[
                !agent && "the agent's address",
                !principal && 'your address',
                scopes.length === 0 && (texts.problem ? 'the correction above' : 'something to call'),
                expiresAt.problem && 'an expiry',
              ]
                .filter(Boolean)
                .join(', ')}
              .
            </p>
          )}
        </Section>
      </div>
    </div>
  )
}
