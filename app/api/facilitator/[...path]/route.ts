import { resources } from '../../../../server/context.ts'
import { type Facilitator, startFacilitator } from '../../../../server/facilitator/facilitator.ts'

// Next loads this module again on each edit, and each facilitator runs a loop of its own.
const shared = globalThis as { fareboxFacilitator?: Facilitator }

async function handle(request: Request): Promise<Response> {
  const { env, db, chain } = resources()
  if (!env.facilitatorKey) return Response.json({ refused: 'This marketplace pays no gas.' }, { status: 503 })
  shared.fareboxFacilitator ??= startFacilitator({ chain, db, key: env.facilitatorKey })
  return shared.fareboxFacilitator.handle(request)
}

export { handle as GET, handle as POST }
