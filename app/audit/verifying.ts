import { useMutation } from '@tanstack/react-query'
import { useEffect, useRef, useState } from 'react'
import type { Revocation } from '../../sdk/protocol/Revocation.ts'
import { findRevocations, uncheckedRefusal } from '../../sdk/relays/lookup.ts'
import { useSite } from '../_shell/site.tsx'
import { relaysAt } from '../delegations/delivery.ts'
import { type Source, type Trail, type TrailOptions, verifyTrail } from './trail.ts'

export interface Job extends Pick<TrailOptions, 'headers' | 'isHistory'> {
  title: string
  sources: Source[]
  relays: string[]
  /** One that is known here, whether or not a relay has it. */
  revocation?: Revocation
}

export interface Verifying {
  start(job: Job): void
  title: string | undefined
  /** How many records have been read, while it runs. */
  progress: number | undefined
  trail: Trail | undefined
  error: Error | null
}

/** Runs one audit at a time. A new one, or leaving the page, stops the one before. */
export function useVerifying(): Verifying {
  const site = useSite()
  const [records, setRecords] = useState(0)
  const running = useRef<AbortController>(undefined)
  useEffect(() => () => running.current?.abort(), [])
  const run = useMutation({
    networkMode: 'always',
    mutationFn({ sources, relays, revocation, headers, isHistory }: Job) {
      running.current?.abort()
      running.current = new AbortController()
      setRecords(0)
      return verifyTrail(sources, {
        headers,
        isHistory,
        signal: running.current.signal,
        onProgress: setRecords,
        async revocations(chain) {
          const { revocations, complete, readings } = await findRevocations(relaysAt(site, relays), [chain])
          return {
            found: [...revocations, ...(revocation ? [revocation] : [])],
            unchecked: complete ? undefined : uncheckedRefusal(readings),
          }
        },
      })
    },
  })
  return {
    start: run.mutate,
    title: run.variables?.title,
    progress: run.isPending ? records : undefined,
    trail: run.data,
    error: run.error,
  }
}
