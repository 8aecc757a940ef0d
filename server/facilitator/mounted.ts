import { resources } from '../context.ts'
import { type Facilitator, startFacilitator } from './facilitator.ts'

// Next loads a module once per bundle and again on each edit; the process must still have one facilitator.
const shared = globalThis as { fareboxFacilitator?: Facilitator }

/** This process's facilitator, started on first use. Undefined when the environment gives it no key. */
export function mountedFacilitator(): Facilitator | undefined {
  const { env, db, chain } = resources()
  if (!env.facilitatorKey) return undefined
  shared.fareboxFacilitator ??= startFacilitator({
    chain,
    db,
    key: env.facilitatorKey,
    bundlerUrl: env.bundlerUrl,
    caps: env.gasCaps,
  })
  return shared.fareboxFacilitator
}
