'use client'

import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { type ReactNode, useDeferredValue, useState } from 'react'
import type * as Market from '../../../sdk/protocol/Market.ts'
import type { ToolChoice } from '../../../server/agents/spec.ts'
import { priceLabel, Rating } from '../../_catalogue/standing.tsx'
import { useTRPC } from '../../_trpc/browser.tsx'
import { Button } from '../../_ui/button.tsx'
import { TextField } from '../../_ui/field.tsx'
import { Loaded } from '../../_ui/loaded.tsx'

export function toChoice({ serviceId, name, price }: Market.Tool): ToolChoice {
  return { serviceId, name, price }
}

export function isSameTool(one: ToolChoice, other: ToolChoice | undefined): boolean {
  return one.serviceId === other?.serviceId && one.name === other.name
}

/** A chosen tool as the catalogue has it now: null when it is not on sale. */
export function useListed(choice: ToolChoice | undefined): Market.Tool | null | undefined {
  const input = { service: String(choice?.serviceId ?? 0), name: choice?.name }
  const { data } = useQuery(useTRPC().catalogue.tools.queryOptions(input, { enabled: !!choice }))
  return data && (data.tools[0] ?? null)
}

export function ToolLine({ tool }: { tool: Market.Tool }): ReactNode {
  return (
    <span className="block min-w-0 flex-1 text-left">
      <span className="flex flex-wrap items-baseline justify-between gap-x-3 text-[13px]">
        <span className="min-w-0 truncate">
          <span className="font-medium font-mono">{tool.name}</span>{' '}
          <span className="text-muted">{tool.serviceName}</span>
        </span>
        <span className="flex items-center gap-3">
          <Rating service={tool} />
          <span className="font-medium">{priceLabel(tool.price)}</span>
        </span>
      </span>
      <span className="line-clamp-1 text-muted text-xs">{tool.description}</span>
    </span>
  )
}

export function ChosenTool({
  choice,
  action,
  onClick,
}: {
  choice: ToolChoice
  action: string
  onClick(): void
}): ReactNode {
  const listed = useListed(choice)
  return (
    <div className="flex items-center gap-3 rounded-lg bg-sunken p-2.5">
      {listed ? (
        <ToolLine tool={listed} />
      ) : (
        <span className="min-w-0 flex-1 text-[13px]">
          <span className="block truncate font-medium font-mono">{choice.name}</span>
          {listed === null && (
            <span className="text-warn text-xs">
              Service {String(choice.serviceId)} does not sell it now.
            </span>
          )}
        </span>
      )}
      <Button small aria-label={`${action} ${choice.name}`} onClick={onClick}>
        {action}
      </Button>
    </div>
  )
}

interface Props {
  error?: string
  except?: ToolChoice[]
  onPick(tool: Market.Tool): void
}

export function ToolPicker({ error, except = [], onPick }: Props): ReactNode {
  const [text, setText] = useState('')
  const input = { q: useDeferredValue(text), limit: 20 }
  const found = useQuery(useTRPC().catalogue.tools.queryOptions(input, { placeholderData: keepPreviousData }))
  return (
    <div className="flex flex-col gap-2">
      <TextField
        type="search"
        label="Search the marketplace"
        maxLength={1000}
        value={text}
        error={error}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
      />
      <Loaded query={found}>
        {({ tools }) => {
          const offered = tools.filter((tool) => !except.some((choice) => isSameTool(tool, choice)))
          if (offered.length === 0)
            return <p className="text-[13px] text-muted">No tool matches. Try other words.</p>
          return (
            <ul className="max-h-56 divide-y overflow-y-auto rounded-lg border">
              {offered.map((tool) => (
                <li key={`${tool.serviceId} ${tool.name}`}>
                  <button
                    type="button"
                    onClick={() => onPick(tool)}
                    className="flex w-full px-3 py-2 -outline-offset-2 hover:bg-sunken"
                  >
                    <ToolLine tool={tool} />
                  </button>
                </li>
              ))}
            </ul>
          )
        }}
      </Loaded>
    </div>
  )
}
