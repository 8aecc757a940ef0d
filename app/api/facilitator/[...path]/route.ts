import { mountedFacilitator } from '../../../../server/facilitator/mounted.ts'

async function handle(request: Request): Promise<Response> {
  const refused = 'This marketplace pays no gas. Send the transaction from a wallet with ETH.'
  return mountedFacilitator()?.handle(request) ?? Response.json({ refused }, { status: 503 })
}

export { handle as GET, handle as OPTIONS, handle as POST }
