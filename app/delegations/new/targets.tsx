'use client'

import { useQueries } from '@tanstack/react-query'
import { Plus, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { ServicePage } from '../../../server/catalogue/service.ts'
import type { Notes } from '../../../server/delegations/notes.ts'
import { ServicePicker } from '../../_catalogue/service-picker.tsx'
import { priceLabel } from '../../_catalogue/standing.tsx'
import { ToolChecklist } from '../../_tools/tool-checklist.tsx'
import { useTRPC } from '../../_trpc/browser.tsx'
import { Button } from '../../_ui/button.tsx'
import { Checkbox, TextField, verbatim } from '../../_ui/field.tsx'
import { Loaded } from '../../_ui/loaded.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { read } from '../reading.ts'
import { parseServer, parseTools, scopesFor, type Typed } from './terms.ts'

type Chosen = string[] | 'every'

/** No scope can hold whitespace. */
function nameable({ toolNames }: ServicePage): string[] {
  return toolNames.filter((name) => !/\s/.test(name))
}

function ServiceTools(props: {
  service: ServicePage
  chosen: Chosen
  onChange(chosen: Chosen): void
}): ReactNode {
  const { service, chosen, onChange } = props
  const all = nameable(service)
  return (
    <fieldset className="min-w-0 rounded-lg border p-3">
      <legend className="wrap-anywhere px-1 font-medium text-[13px]">
        {service.name} <span className="font-normal text-muted">· {priceLabel(service.price)}</span>
      </legend>
      <ToolChecklist
        tools={all.map((name) => ({ name }))}
        chosen={chosen === 'every' ? all : chosen}
        disabled={chosen === 'every'}
        onChange={onChange}
      />
      <div className="mt-2 px-1 text-[13px] text-muted">
        <Checkbox
          label="Every tool, including any that the seller adds"
          checked={chosen === 'every'}
          onChange={({ target }) => onChange(target.checked ? 'every' : all)}
        />
      </div>
    </fieldset>
  )
}

function TypedServer(props: { row: Typed; onChange(row: Typed | undefined): void }): ReactNode {
  const { row, onChange } = props
  const plain = { ...verbatim, maxLength: 4000 }
  return (
    <div className="flex items-start gap-1 rounded-lg border p-3 pr-1.5">
      <div className="grid min-w-0 flex-1 grid-cols-1 gap-3 sm:grid-cols-[3fr_2fr]">
        <TextField
          {...plain}
          label="Server URL"
          hint="Exactly as the agent calls it."
          error={row.url.trim() || row.tools ? read(() => parseServer(row.url)).problem : undefined}
          placeholder="https://example.com/mcp"
          value={row.url}
          onChange={(event) => onChange({ ...row, url: event.target.value })}
        />
        <TextField
          {...plain}
          label="Tools"
          hint="Empty means every tool."
          error={read(() => parseTools(row.tools)).problem}
          placeholder="search, fetch"
          value={row.tools}
          onChange={(event) => onChange({ ...row, tools: event.target.value })}
        />
      </div>
      <Button
        small
        variant="quiet"
        aria-label="Remove this server"
        className="mt-7"
        onClick={() => onChange(undefined)}
      >
        <X />
      </Button>
    </div>
  )
}

interface Targets {
  fields: ReactNode
  services: Notes['services']
  /** Throws, with what is wrong, unless every choice can be written as a scope. */
  scopes(limit: number | undefined): string[]
}

/** The servers and tools of a grant: from the catalogue, and typed. */
export function useTargets(initial: { services: bigint[]; typed: Typed[] }): Targets {
  const trpc = useTRPC()
  const [ids, setIds] = useState(initial.services)
  const [choices, setChoices] = useState<Record<string, Chosen>>({})
  const [typed, setTyped] = useState(() => initial.typed.map((row, key) => ({ ...row, key })))
  // A seller's later change must not alter a message that is being signed.
  const queries = useQueries({
    queries: ids.map((id) => trpc.catalogue.service.queryOptions({ id }, { staleTime: Infinity })),
  })
  const services = queries.flatMap(({ data }) => data ?? [])
  const chosenOf = (service: ServicePage): Chosen => choices[`${service.id}`] ?? nameable(service)

  const fields = (
    <>
      <ServicePicker chosen={ids} onChange={setIds} />
      {queries.map((query, index) => (
        <Loaded key={ids[index]} query={query}>
          {(service) =>
            service ? (
              <ServiceTools
                service={service}
                chosen={chosenOf(service)}
                onChange={(chosen) => setChoices({ ...choices, [`${service.id}`]: chosen })}
              />
            ) : (
              <Notice tone="warn">There is no service {ids[index]}, so it is left out.</Notice>
            )
          }
        </Loaded>
      ))}
      {typed.map(({ key, ...row }) => (
        <TypedServer
          key={key}
          row={row}
          onChange={(next) =>
            setTyped(typed.flatMap((each) => (each.key !== key ? each : next ? { ...next, key } : [])))
          }
        />
      ))}
      <Button
        small
        className="self-start"
        onClick={() => setTyped([...typed, { url: '', tools: '', key: (typed.at(-1)?.key ?? 0) + 1 }])}
      >
        <Plus /> Add a server by URL
      </Button>
    </>
  )

  function scopes(limit: number | undefined): string[] {
    if (queries.some(({ data }) => data === undefined)) throw new Error('Its tools are still being read.')
    return [
      ...services.flatMap((service) => {
        const chosen = chosenOf(service)
        if (chosen.length === 0) throw new Error(`Choose a tool of ${service.name}, or remove it.`)
        return scopesFor(service.endpoint, chosen === 'every' ? undefined : chosen, limit)
      }),
      ...typed
        .filter(({ url, tools }) => url.trim() || tools)
        .flatMap(({ url, tools }) => scopesFor(parseServer(url), parseTools(tools), limit)),
    ]
  }

  return {
    fields,
    scopes,
    services: services.map(({ id, name, endpoint }) => ({ id: `${id}`, name, endpoint })),
  }
}
