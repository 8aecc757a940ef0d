import type { ReactNode } from 'react'
import type { Link } from '../../server/catalogue/card.ts'

/** A seller writes the label, so the host that a link leads to is shown beside it. */
export function SellerLinks({ links }: { links: Link[] }): ReactNode {
  return (
    <ul className="mt-3 flex flex-col gap-1 text-[13px] empty:hidden">
      {links.map(({ label, url }) => (
        <li key={label}>
          <a href={url} target="_blank" rel="noreferrer nofollow ugc" className="link">
            {label}
          </a>{' '}
          <span className="text-muted">{new URL(url).host}</span>
        </li>
      ))}
    </ul>
  )
}
