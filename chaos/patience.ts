import { setTimeout as sleep } from 'node:timers/promises'

/** Whether the condition came to hold in time. A throw counts as "not yet". */
export async function until(holds: () => unknown, limitMs: number, everyMs = 25): Promise<boolean> {
  for (const deadline = Date.now() + limitMs; ; await sleep(everyMs)) {
    try {
      if (await holds()) return true
    } catch {}
    if (Date.now() >= deadline) return false
  }
}

/** For the campaign's own errands, which its faults hit too. */
export async function persist<Result>(work: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await work()
    } catch (error) {
      if (tries === 120) throw error
      await sleep(250)
    }
  }
}
