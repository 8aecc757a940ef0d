import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { packageRoot } from './package-root.ts'

export const watchdogScript = join(packageRoot, 'bin/watchdog.js')

export interface Running {
  pid: number
  signal: NodeJS.Signals
}

/** What there is to clean up. */
export interface Orders {
  processes: Running[]
  /** Removed before the processes are told to end. */
  removeFirst: string[]
  /** Removed once they have. */
  removeLast: string[]
  /** A file that is kept fresh until then, and removed last of all. */
  lock?: string
}

export interface Watchdog {
  /** Replaces its orders. */
  brief(orders: Orders): void
  /** Has it carry them out now. */
  release(): Promise<void>
}

/** A process that carries out its last orders when this one ends, however it ends. */
export function startWatchdog(): Watchdog {
  const child = spawn(process.execPath, [watchdogScript], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  const exited = once(child, 'exit')
  child.stdin.on('error', () => {})
  return {
    brief: (orders) => void child.stdin.write(`${JSON.stringify(orders)}\n`),
    async release() {
      child.stdin.end()
      await exited
    },
  }
}
