import { type Resources, resources } from '../context.ts'
import { type Facilitator, startFacilitator } from './facilitator.ts'

// Next loads a module once per bundle and again on each edit; the process must still have one facilitator.
const shared = globalThis as { fareboxFacilitator?: Facilitator }

/** Undefined when the environment gives it no key. */
export function startConfiguredFacilitator({ env, db, chain }: Resources): Facilitator | undefined {
  const { facilitatorKey: key, bundlerUrl, gasCaps: caps } = env
  return key && startFacilitator({ chain, db, key, bundlerUrl, caps })
}

/** The web process's facilitator, started on first use. */
export function mountedFacilitator(): Facilitator | undefined {
  shared.fareboxFacilitator ??= startConfiguredFacilitator(resources())
  return shared.fareboxFacilitator
}
