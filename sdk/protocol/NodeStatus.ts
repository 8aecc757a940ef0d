import * as z from 'zod'
import * as Wire from './Wire.ts'

export const hoursKept = 48
export const mostSessions = 1000

const tally = z.number().nonnegative()

const hour = z.object({
  /** Its start, in Unix seconds. */
  at: z.int().nonnegative(),
  served: tally,
  failed: tally,
  refused: tally,
  /** How many calls were timed, refusals and replays among them, and their time inside the node. */
  timed: tally,
  seconds: tally,
})

/** `GET /status`: what only a node knows of its business. */
export const schema = z.object({
  /** Checksummed. Absent on a node with no chain. */
  operator: z.string().optional(),
  services: z.array(Wire.uint256),
  /** Served and not yet settled, over all its sessions. */
  unsettled: Wire.uint256,
  /** The newest of those sessions. */
  sessions: z.array(z.object({ id: Wire.uint256, served: Wire.uint256 })).max(mostSessions),
  /** Those that had calls. */
  hours: z.array(hour).max(hoursKept),
})

export type NodeStatus = z.output<typeof schema>
export type Hour = z.output<typeof hour>

/** The start of the hour that began this many hours before the present one. */
export function hourAt(nowMs: number, ago = 0): number {
  return (Math.floor(nowMs / 3_600_000) - ago) * 3600
}
