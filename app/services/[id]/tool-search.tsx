import type { ReactNode } from 'react'
import type { ServicePage } from '../../../server/catalogue/service.ts'
import { Button } from '../../_ui/button.tsx'
import { TextField } from '../../_ui/field.tsx'
import { plural } from '../../_ui/figures.ts'

const longest = 200

export function toolSearchOf(query: URLSearchParams): string {
  return query.get('find')?.trim().slice(0, longest) ?? ''
}

/** Narrows the playground and the list, for a service with more tools than a page holds. */
export function ToolSearch({ service, text }: { service: ServicePage; text: string }): ReactNode {
  if (service.toolPages <= 1 && !text) return null
  return (
    <search>
      <form className="flex max-w-md items-end gap-2 *:first:flex-1">
        <TextField
          type="search"
          name="find"
          label={`Search its ${plural(service.toolNames.length, 'tool')}`}
          maxLength={longest}
          defaultValue={text}
        />
        <Button type="submit">Search</Button>
      </form>
    </search>
  )
}
