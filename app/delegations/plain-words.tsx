import { Check } from 'lucide-react'
import type { ReactNode } from 'react'
import { printable } from '../../sdk/protocol/Refusal.ts'
import type * as Scope from '../../sdk/protocol/Scope.ts'
import type { Notes } from '../../server/delegations/notes.ts'
import { Notice } from '../_ui/notice.tsx'
import { Time } from '../_ui/time.tsx'
import { permissions, warnings } from './wording.ts'

export interface Extent {
  scopes: readonly Scope.Scope[]
  /** Unix milliseconds. */
  expiresAt: number
}

/** What a delegation lets its agent do. A seller chooses its own name, so the URL is always shown too. */
export function PlainWords({
  scopes,
  expiresAt,
  services,
  children,
}: Extent & Pick<Notes, 'services'> & { children?: ReactNode }): ReactNode {
  const ends = new Date(expiresAt)
  return (
    <div className="flex flex-col gap-3">
      <ul aria-label="What the agent may do" className="flex flex-col gap-2.5">
        {permissions(scopes).map(({ what, named, server, where, limit }) => {
          const place = where ?? services.find(({ endpoint }) => endpoint === server)?.name
          return (
            <Allowed key={[what, named, server, where, limit].join()}>
              {what}
              {place && ` on ${place}`}
              {limit && `, ${limit}`}
              {server !== undefined && (
                <span className="block font-mono text-muted text-xs leading-5">{printable(server)}</span>
              )}
              {named && (
                <details className="text-[13px] text-muted">
                  <summary className="w-fit">Their names</summary>
                  {named}
                </details>
              )}
            </Allowed>
          )
        })}
        {children}
      </ul>
      <p className="text-[13px] text-muted">
        Nothing else, and nothing after {ends.toUTCString().replace(/:\d\d GMT/, ' UTC')} (
        <Time value={ends} />
        ).
      </p>
    </div>
  )
}

export function Allowed({ children }: { children: ReactNode }): ReactNode {
  return (
    <li className="flex gap-2.5">
      <Check className="mt-0.5 size-4 shrink-0 text-good" />
      <div className="wrap-anywhere min-w-0">{children}</div>
    </li>
  )
}

export function WideScopes({ scopes, expiresAt }: Extent): ReactNode {
  const all = warnings(scopes, expiresAt, Date.now())
  if (all.length === 0) return null
  return (
    <Notice tone="warn" title="This grant is wide">
      <ul>
        {all.map((warning) => (
          <li key={warning}>{warning}</li>
        ))}
      </ul>
    </Notice>
  )
}
