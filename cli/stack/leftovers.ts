import { readFileSync, writeFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Running } from './watchdog.ts'

const patienceMs = 10_000

/** What tells a live process from a later one with its id. Only Linux says. */
function birthOf(pid: number): string | undefined {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? []
    const [state, startTime] = [fields[0], fields[19]]
    return state === 'Z'
      ? undefined
      : `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${startTime}`
  } catch {
    return undefined
  }
}

export function noteProcesses(folder: string, processes: Running[]): void {
  const noted = processes.map((running) => ({ ...running, birth: birthOf(running.pid) }))
  try {
    writeFileSync(join(folder, 'processes.json'), JSON.stringify(noted), { mode: 0o600 })
  } catch {
    // A full disk or a deleted folder must not keep parts from being stopped.
  }
}

/** Ends the parts of an earlier run whose watchdog was killed along with it, as `killall -9 node` does. */
export async function endLeftovers(folder: string): Promise<void> {
  const noted: (Running & { birth?: string })[] = await readFile(join(folder, 'processes.json'), 'utf8')
    .then(JSON.parse)
    .catch(() => [])
  const alive = (): Running[] => noted.filter(({ pid, birth }) => birth && birth === birthOf(pid))
  for (const { pid, signal } of alive()) process.kill(pid, signal)
  for (const deadline = Date.now() + patienceMs; alive().length > 0; await sleep(25)) {
    if (Date.now() > deadline) for (const { pid } of alive()) process.kill(pid, 'SIGKILL')
  }
}
