import { resources } from '../../../../server/context.ts'
import { handOver } from '../../../../server/delegations/hand-over.ts'

export async function GET(request: Request, route: { params: Promise<{ id: string }> }): Promise<Response> {
  return handOver(resources(), (await route.params).id, request.headers)
}
