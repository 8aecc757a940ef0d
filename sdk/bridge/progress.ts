import type { CallOptions } from '../client/call.ts'
import { plainText } from '../client/plain-text.ts'
import { repeat } from '../client/timing.ts'
import * as Amount from '../protocol/Amount.ts'
import type * as Wire from '../protocol/Wire.ts'

/** MCP demands that progress rise with each notice, so the bridge's own notices rise by next to nothing. */
const nudge = 1e-6

/**
 * Passes a tool's progress on, and speaks up while the tool or a deposit is silent, since MCP clients give
 * up on a request after a quiet minute.
 */
export function relayProgress(
  notify: (progress: Wire.Progress) => Promise<void>,
  heartbeat: number,
): Pick<CallOptions, 'onProgress' | 'onStep'> & { stop(): void } {
  const started = Date.now()
  let relayed = 0
  let last = 0
  let status = 'Waiting for a session'
  async function say(progress: Wire.Progress): Promise<void> {
    last = progress.progress > last ? progress.progress : last + Math.max(nudge, last * Number.EPSILON)
    await notify({ ...progress, progress: last }).catch(() => {})
  }
  return {
    onProgress({ progress, total, message }) {
      // A hundred notices, then ten a second: a seller can't flood the client with them.
      if (relayed > 100 + (Date.now() - started) / 100) return
      relayed++
      void say({ progress, total, message: message && plainText(message, 200) })
    },
    onStep(step) {
      if (step.type === 'request') status = 'Waiting for the tool'
      if (step.type !== 'opening') return
      status = `A deposit of ${Amount.format(step.deposit)} is pending`
      void say({ progress: 0, message: status })
    },
    stop: repeat(heartbeat, () => say({ progress: 0, message: status })),
  }
}
