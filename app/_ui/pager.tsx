import type { ReactNode } from 'react'
import { ButtonLink } from './button.tsx'
import { count } from './figures.ts'

export type SearchParams = Record<string, string | string[] | undefined>

/** A page's query string. Of a repeated name, the first counts. */
export function toQuery(params: SearchParams): URLSearchParams {
  return new URLSearchParams(Object.entries(params).map(([name, value]) => [name, [value].flat()[0] ?? '']))
}

export function pageOf(query: URLSearchParams): number {
  return Number(/^[1-9]\d{0,4}$/.exec(query.get('page') ?? '')?.[0] ?? 1)
}

/** Links to the neighbouring pages, which keep the rest of the query. */
export function Pager({ query, pages }: { query: URLSearchParams; pages: number }): ReactNode {
  const page = pageOf(query)
  if (page === 1 && pages <= 1) return null
  const link = (title: string, target: number): ReactNode => (
    <ButtonLink small prefetch={false} href={{ query: { ...Object.fromEntries(query), page: target } }}>
      {title}
    </ButtonLink>
  )
  return (
    <nav aria-label="Pages" className="flex items-center justify-center gap-3">
      {page > 1 && link('Previous', Math.max(1, Math.min(page - 1, pages)))}
      <span className="text-[13px] text-muted">
        Page {count(page)} of {count(Math.max(1, pages))}
      </span>
      {page < pages && link('Next', page + 1)}
    </nav>
  )
}
