import { resources } from '../../../../server/context.ts'
import { handOver } from '../../../../server/delegations/hand-over.ts'
import { limited } from '../../../../server/request-limits.ts'

export const GET = limited(async (request: Request, route: { params: Promise<{ id: string }> }) =>
  handOver(resources(), (await route.params).id, request.headers),
)
