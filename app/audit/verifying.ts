import { useMutation } from '@tanstack/react-query'
import { proxy, wrap } from 'comlink'
import { useEffect, useRef, useState } from 'react'
import { useSite } from '../_shell/site.tsx'
import type { Job, RunJob } from './job.worker.ts'
import type { Trail } from './trail.ts'

interface Verifying {
  start(job: Job): void
  stop(): void
  title: string | undefined
  /** How many records have been read, while it runs. */
  progress: number | undefined
  trail: Trail | undefined
  error: Error | null
}

/** Runs one audit at a time, off the page's thread. A new one, or leaving the page, stops the one before. */
export function useVerifying(): Verifying {
  const { allowsLoopback } = useSite()
  const [records, setRecords] = useState(0)
  const running = useRef<Worker>(undefined)
  useEffect(() => () => running.current?.terminate(), [])
  const run = useMutation({
    networkMode: 'always',
    mutationFn(job: Job) {
      running.current?.terminate()
      const worker = new Worker(new URL('./job.worker.ts', import.meta.url), { type: 'module' })
      running.current = worker
      setRecords(0)
      return new Promise<Trail>((resolve, reject) => {
        worker.onerror = () => reject(new Error('The verifier could not be loaded. Reload the page.'))
        wrap<RunJob>(worker)({ allowsLoopback }, job, proxy(setRecords)).then(resolve, reject)
      }).finally(() => worker.terminate())
    },
  })
  return {
    start: run.mutate,
    stop() {
      running.current?.terminate()
      run.reset()
    },
    title: run.variables?.title,
    progress: run.isPending ? records : undefined,
    trail: run.data,
    error: run.error,
  }
}
