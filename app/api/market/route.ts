import type * as Market from '../../../sdk/protocol/Market.ts'
import { resources } from '../../../server/context.ts'

export const dynamic = 'force-dynamic'

export function GET(): Response {
  const { deployment, origin, facilitatorKey, relays } = resources().env
  const info: Market.Info = { deployment, facilitator: facilitatorKey && `${origin}/api/facilitator`, relays }
  return Response.json(info, { headers: { 'access-control-allow-origin': '*' } })
}
