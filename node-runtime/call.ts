import type { ServedService, ServedTool } from './served-service.ts'
import type { CallControl } from './tools/run.ts'

/** A call to a tool that exists. Everything else in it is as the buyer sent it. */
export interface Call {
  service: ServedService
  tool: ServedTool
  args: unknown
  payment: unknown
  action: unknown
  idempotencyKey: string | undefined
  /** An earlier copy went unanswered, and may yet arrive. */
  isResent?: boolean
  control: CallControl
}
