import type { ReactNode } from 'react'
import { count, plural } from '../_ui/figures.ts'
import { Notice } from '../_ui/notice.tsx'
import { Stat, Stats } from '../_ui/stats.tsx'
import type { Trail } from './trail.ts'

const mostListed = 10

function Lines({ lines }: { lines: string[] }): ReactNode {
  return (
    <ul className="wrap-anywhere">
      {[...new Set(lines)].map((line) => (
        <li key={line}>{line}</li>
      ))}
    </ul>
  )
}

/** The verdict on a whole trail. It is green only when every source was read and every check was made. */
export function Findings({
  trail: { report, notes, faults, unread, unchecked },
}: {
  trail: Trail
}): ReactNode {
  const listed = faults
    .slice(0, mostListed)
    .map(({ place, message, code }) => `${place}: ${message} (${code})`)
  const isWhole = report.ok && unread.length === 0 && !unchecked
  return (
    <>
      {faults.length > 0 && (
        <Notice tone="bad" title={`${plural(report.failed, 'record')} failed verification`}>
          <Lines
            lines={
              report.failed > mostListed
                ? [...listed, `And ${count(report.failed - mostListed)} more.`]
                : listed
            }
          />
        </Notice>
      )}
      {(unread.length > 0 || report.delegations + faults.length === 0) && (
        <Notice tone="bad" title="Not everything could be read">
          <Lines
            lines={
              unread.length > 0
                ? unread.map(({ name, cause }) => `${name}: ${cause}`)
                : ['It holds no record.']
            }
          />
        </Notice>
      )}
      {unchecked && (
        <Notice tone="warn" title="Revocation is unchecked">
          {unchecked}
        </Notice>
      )}
      {isWhole && (
        <Notice
          tone="good"
          title={
            report.actions > 0
              ? 'Signatures, scopes, times and revocations hold'
              : 'The signatures hold, and no call is on record'
          }
        >
          <Lines lines={notes} />
        </Notice>
      )}
      {report.delegations > 0 && (
        <Stats>
          <Stat label="Actions verified" note={`Under ${plural(report.delegations, 'delegation')}`}>
            {count(report.actions)}
          </Stat>
          <Stat label="Vouchers verified" note="By their signatures">
            {count(report.vouchersChecked)}
          </Stat>
          <Stat label="Anchored" note="Other times are claimed">
            {count(report.anchored)}
          </Stat>
          <Stat label="Refused" note="As the log reports">
            {count(report.refusals)}
          </Stat>
        </Stats>
      )}
    </>
  )
}
