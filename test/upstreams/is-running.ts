import { readFileSync } from 'node:fs'

/** A process that has ended and has not been reaped is not running. */
export function isRunning(pid: number): boolean {
  try {
    return (
      process.kill(pid, 0) &&
      (process.platform !== 'linux' || !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z'))
    )
  } catch {
    return false
  }
}
