import type * as Market from '../../../sdk/protocol/Market.ts'
import { resources } from '../../../server/context.ts'

export const dynamic = 'force-dynamic'

export function GET(): Response {
  const { deployment, origin, facilitatorKey } = resources().env
  const info: Market.Info = { deployment, facilitator: facilitatorKey && `${origin}/api/facilitator` }
  return Response.json(info, { headers: { 'access-control-allow-origin': '*' } })
}
