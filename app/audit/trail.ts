import * as Anchor from '../../sdk/protocol/Anchor.ts'
import * as Audit from '../../sdk/protocol/Audit.ts'
import type { DelegationChain } from '../../sdk/protocol/DelegationChain.ts'
import type { Entry } from '../../sdk/protocol/JsonStream.ts'
import type { Code } from '../../sdk/protocol/Refusal.ts'
import { sentenceOf } from '../delegations/reading.ts'
import { type Happening, happeningOf, ofGrant, ofRevocation } from './happening.ts'

/** A file, or a node's log. */
export interface Source {
  name: string
  entries(): AsyncIterable<Entry>
}

interface Fault {
  code: Code
  message: string
}

export type TrailEvent = Happening & {
  /** Its place among all the records that were read. */
  ordinal: number
  /** `unjudged`: so many records failed before it that its verdict was not kept. */
  verdict?: Fault | 'unjudged'
  /** The root of the chain that a call is under, which is what a session names. */
  rootId?: string
}

export interface Trail {
  report: Audit.Report
  /** What a report that holds leaves open. */
  notes: string[]
  /** The latest, newest first. */
  events: TrailEvent[]
  /** How many earlier ones were verified but are not kept. */
  omitted: number
  faults: (Fault & { place: string })[]
  /** Why revocations may have been missed. */
  unchecked?: string
  /** Sources that could not be read to their end. */
  unread: { name: string; cause: string }[]
}

export interface TrailOptions extends Pick<Audit.Options, 'crypto' | 'revocations' | 'headers'> {
  /** Asks only what was done. Without it, a delegation with no call must be in force now, as for a file. */
  isHistory?: boolean
  onProgress?(records: number): void
}

export const mostEvents = 5000
const notInForce: Code[] = ['E_REVOKED', 'E_EXPIRED', 'E_NOT_YET_VALID']
const recordsPerReport = 100

function newestFirst(a: TrailEvent, b: TrailEvent): number {
  return b.at - a.at || b.ordinal - a.ordinal
}

/** Verifies the sources as one log, with the auditor that `farebox verify` runs, and lays it out in time. */
export async function verifyTrail(sources: readonly Source[], options: TrailOptions): Promise<Trail> {
  const { crypto, headers, isHistory, onProgress } = options
  // Many records may share a line, so the auditor is given each one's ordinal in place of it.
  const lines: number[] = []
  const starts: { name: string; ordinal: number }[] = []
  const roots = new Map<string, string>()
  const shown = new Set<string>()
  const trail: Omit<Trail, 'report' | 'notes' | 'faults'> = { events: [], omitted: 0, unread: [] }

  let sawCall = false

  function trim(): void {
    trail.omitted += trail.events.sort(newestFirst).splice(mostEvents).length
  }

  function note(happening: Happening | undefined): void {
    if (!happening) return
    sawCall ||= happening.type === 'call'
    if (happening.type === 'grant' || happening.type === 'revocation') {
      if (shown.has(happening.id)) return
      shown.add(happening.id)
    }
    if (trail.events.push({ ...happening, ordinal: lines.length - 1 }) > 2 * mostEvents) trim()
  }

  async function* entries(): AsyncGenerator<Entry> {
    for (const { name, entries } of sources) {
      starts.push({ name, ordinal: lines.length })
      try {
        for await (const { value, line } of entries()) {
          lines.push(line)
          note(happeningOf(value))
          yield { value, line: lines.length - 1 }
          if (lines.length % recordsPerReport === 0) onProgress?.(lines.length)
        }
      } catch (error) {
        trail.unread.push({ name, cause: sentenceOf(error) })
      }
    }
  }

  async function revocations(chain: DelegationChain): ReturnType<Audit.Options['revocations']> {
    for (const link of chain.links) {
      roots.set(link.id, chain.root.id)
      note(ofGrant(link))
    }
    const { found, unchecked } = await options.revocations(chain)
    for (const revocation of found) note(ofRevocation(revocation))
    trail.unchecked ??= unchecked?.detail
    return { found }
  }

  const report = await Audit.verify(entries(), { crypto, revocations, headers, asOfSignedAt: true })
  trim()
  const excused = isHistory && !sawCall ? report.failures.filter(({ code }) => notInForce.includes(code)) : []
  report.failed -= excused.length
  report.failures = report.failures.filter((failure) => !excused.includes(failure))
  report.ok = report.failed === 0
  const failures = lines.length === 0 ? [] : report.failures
  const byOrdinal = new Map(failures.map((failure) => [failure.line, failure]))
  const judgedUpTo = report.failed > report.failures.length ? Math.max(...byOrdinal.keys()) : Infinity
  for (const event of trail.events) {
    event.verdict = byOrdinal.get(event.ordinal) ?? (event.ordinal > judgedUpTo ? 'unjudged' : undefined)
    if (event.type !== 'call' || event.verdict) continue
    event.rootId = roots.get(event.action.delegation_id)
    event.anchor = await Anchor.check(event.action, headers)
  }
  const faults = failures.map(({ line: ordinal, code, message }) => {
    const { name } = starts.findLast((start) => start.ordinal <= ordinal) ?? {}
    return { code, message, place: `${name}, line ${lines[ordinal] ?? 1}` }
  })
  return { ...trail, report, notes: Audit.notes(report), faults }
}
