import type { ReactNode } from 'react'
import { printable } from '../../../sdk/protocol/Refusal.ts'
import type { Receipt } from '../../../server/delegations/notes.ts'
import { Badge, type Tone } from '../../_ui/badge.tsx'
import type { Grant } from '../grant.ts'

interface Outcome {
  kind: string
  tone: Tone
  status: string
  note?: ReactNode
  children: ReactNode
}

/** One line of what came of an action. */
export function OutcomeRow({ kind, tone, status, note, children }: Outcome): ReactNode {
  return (
    <li className="py-2">
      <div className="flex items-start justify-between gap-3">
        <span className="wrap-anywhere min-w-0 text-[13px] leading-5">
          <span className="text-muted">{kind}</span> {children}
        </span>
        <Badge tone={tone}>{status}</Badge>
      </div>
      {note && <p className="wrap-anywhere mt-0.5 text-muted text-xs">{note}</p>}
    </li>
  )
}

export function ReceiptRows({ grant, subject }: { grant: Grant; subject: Receipt['subject'] }): ReactNode {
  return grant.receipts
    .filter((receipt) => receipt.subject === subject)
    .sort((a, b) => b.via.localeCompare(a.via) || a.url.localeCompare(b.url))
    .map(({ via, url, confirmed, cause }) => (
      <OutcomeRow
        key={url}
        kind={via === 'relay' ? 'Relay' : 'Node'}
        tone={confirmed ? 'good' : 'warn'}
        status={confirmed ? 'Confirmed' : 'Not confirmed'}
        note={cause?.replace(/^it /, 'It ')}
      >
        {printable(url)}
      </OutcomeRow>
    ))
}
