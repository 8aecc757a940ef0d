/** Every wait that the client makes, in milliseconds. */
export interface Timing {
  /** How long a node may say nothing, not even progress, before the call is sent once more. */
  silence: number
  /** The longest that one attempt may run. */
  attempt: number
  /** The pauses before each resend of a call whose connection failed. */
  resends: readonly number[]
  /** How long a node has to confirm that a call was cancelled. */
  cancel: number
  /** How long a call waits for a busy session before it opens another. */
  patience: number
  /** A session unused for this long is settled. */
  idle: number
  /** How long a node has to settle before its deposit is reported as held. */
  settle: number
  /** A process that has not been heard from for this long is taken for dead. */
  lease: number
  /** How long a call waits for its deposit to confirm. */
  deposit: number
}

export const defaultTiming: Timing = {
  silence: 165_000,
  attempt: 1_800_000,
  resends: [50, 250, 1000, 3000, 6000],
  cancel: 5000,
  patience: 100,
  idle: 180_000,
  settle: 20_000,
  lease: 9000,
  deposit: 120_000,
}

export const minute = 60_000
export const day = 24 * 60 * minute

/** Resolves after the time, or as soon as the signal aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve()
    const end = (): void => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', end)
      resolve()
    }
    const timer = setTimeout(end, ms)
    signal?.addEventListener('abort', end)
  })
}

/** Repeats a chore that may fail and be tried again, without keeping the process alive. Returns its stop. */
export function repeat(ms: number, chore: () => Promise<unknown>): () => void {
  const timer = setInterval(() => chore().catch(() => {}), ms)
  timer.unref?.()
  return () => clearInterval(timer)
}
