import type { ReactNode } from 'react'
import { ButtonLink } from '../_ui/button.tsx'
import { Notice } from '../_ui/notice.tsx'

/** The composer takes the same query as this page. */
export function DelegateOffer({ query }: { query: string }): ReactNode {
  const action = (
    <ButtonLink small href={`/delegations/new?${query}`} prefetch={false}>
      Choose its tools
    </ButtonLink>
  )
  return (
    <Notice tone="accent" title="Limit what it may call, too" action={action}>
      A delegation names the tools that this budget pays for, and every call leaves a signed trail. It takes
      one more signature, from a Bitcoin address.
    </Notice>
  )
}
