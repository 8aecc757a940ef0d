import type { ReactNode } from 'react'
import { Button } from './button.tsx'
import { Notice } from './notice.tsx'

export function Skeleton(): ReactNode {
  return (
    <div role="status" aria-label="Loading" className="flex flex-col gap-3 p-5 motion-safe:animate-pulse">
      <div className="h-4 w-1/3 rounded bg-line" />
      <div className="h-4 w-full rounded bg-line" />
      <div className="h-4 w-4/5 rounded bg-line" />
    </div>
  )
}

interface Props<Data> {
  query: { data: Data | undefined; error: { message: string } | null; refetch(): unknown }
  children(data: Data): ReactNode
}

/** The loading and error states of a query. Data that has loaded stays through a refresh that fails. */
export function Loaded<Data>({ query, children }: Props<Data>): ReactNode {
  if (query.data !== undefined) return children(query.data)
  if (!query.error) return <Skeleton />
  const retry = (
    <Button small onClick={() => query.refetch()}>
      Try again
    </Button>
  )
  return (
    <Notice tone="bad" title="This could not be loaded" action={retry}>
      {query.error.message}
    </Notice>
  )
}

/** The button under a list that an infinite query fills. */
export function ShowMore({
  query,
}: {
  query: { hasNextPage: boolean; isFetchingNextPage: boolean; fetchNextPage(): unknown }
}): ReactNode {
  if (!query.hasNextPage) return null
  return (
    <div className="border-t p-2 text-center">
      <Button small variant="quiet" busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
        Show more
      </Button>
    </div>
  )
}
