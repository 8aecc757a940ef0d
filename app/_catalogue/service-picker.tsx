'use client'

import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { X } from 'lucide-react'
import { type ReactNode, useDeferredValue, useState } from 'react'
import { useTRPC } from '../_trpc/browser.tsx'
import { Button } from '../_ui/button.tsx'
import { Checkbox, TextField } from '../_ui/field.tsx'
import { Loaded } from '../_ui/loaded.tsx'
import { priceLabel } from './standing.tsx'

export function ServiceName({ id }: { id: bigint }): ReactNode {
  const service = useQuery(useTRPC().catalogue.service.queryOptions({ id }, { staleTime: Infinity }))
  return service.data?.name ?? `Service ${id}`
}

/** Chooses services from the catalogue, by search. */
export function ServicePicker({
  chosen,
  onChange,
}: {
  chosen: readonly bigint[]
  onChange(ids: bigint[]): void
}): ReactNode {
  const [text, setText] = useState('')
  const found = useQuery(
    useTRPC().catalogue.search.queryOptions(
      { q: useDeferredValue(text) },
      { placeholderData: keepPreviousData },
    ),
  )
  const toggle = (id: bigint): void =>
    onChange(chosen.includes(id) ? chosen.filter((each) => each !== id) : [...chosen, id])
  return (
    <div className="flex flex-col gap-3 rounded-lg border p-3">
      <TextField
        type="search"
        label="Find services"
        maxLength={1000}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
      />
      <Loaded query={found}>
        {({ services }) => (
          <div className="flex max-h-44 flex-col gap-2 overflow-y-auto p-1">
            {services.map(({ id, name, price }) => (
              <Checkbox
                key={id}
                checked={chosen.includes(id)}
                onChange={() => toggle(id)}
                label={
                  <>
                    {name}{' '}
                    <span className="text-muted">
                      · {priceLabel(price)} · id {id}
                    </span>
                  </>
                }
              />
            ))}
            {services.length === 0 && <p className="text-muted">No service matches.</p>}
          </div>
        )}
      </Loaded>
      <div className="flex flex-wrap gap-1.5 empty:hidden">
        {chosen.map((id) => (
          <Button key={id} small className="max-w-full" onClick={() => toggle(id)}>
            <span className="truncate">
              <ServiceName id={id} />
            </span>
            <X role="img" aria-label="Remove" />
          </Button>
        ))}
      </div>
    </div>
  )
}
