import { type Hex, maxUint256 } from 'viem'
import * as z from 'zod'
import type { Outcome } from '../../sdk/chain/Facilitator.ts'
import { address } from '../../sdk/protocol/Deployment.ts'
import { limited } from '../request-limits.ts'
import { faucet } from './faucet.ts'
import { allowCall, allowOperation } from './policy.ts'
import { Refusal } from './refusal.ts'
import type { Relay, Submission } from './relay.ts'
import { type Relayer, simulateCall, simulateOperation } from './simulation.ts'

const bytes = z
  .string()
  .regex(/^0x([0-9a-f]{2})*$/i, 'expected bytes as 0x and hex digits')
  .transform((text) => text.toLowerCase() as Hex)
const uint256 = z
  .string()
  .regex(/^\d{1,78}$/, 'expected a decimal string')
  .transform(BigInt)
  .pipe(z.bigint().max(maxUint256))

const headers = {
  // Requests carry their own signatures and no cookies, so any page may send them.
  'access-control-allow-origin': '*',
  'access-control-allow-headers': 'content-type',
  'cache-control': 'no-store',
}

/** The facilitator's HTTP interface. It reads only the end of the path, so it can be mounted anywhere. */
export function createHandler(
  relayer: Relayer,
  relay: Relay,
  onError: (error: unknown) => void,
): (request: Request) => Promise<Response> {
  const { chain } = relayer

  async function submission(route: string, request: Request): Promise<Submission> {
    if (route === 'faucet') return faucet(relayer, (await read(request, z.object({ address }))).address)
    if (route === 'calls') {
      const { to, data } = await read(request, z.object({ to: address, data: bytes }))
      return async () => {
        const { proof, ...allowed } = await allowCall(chain, to, data)
        return { ...allowed, simulate: () => simulateCall(relayer, { to, data, proof }) }
      }
    }
    const schema = z.object({ account: address, nonce: uint256, callData: bytes, signature: bytes })
    const operation = await read(request, schema)
    return async () => ({
      ...(await allowOperation(chain, operation)),
      simulate: () => simulateOperation(relayer, operation),
    })
  }

  async function answer(request: Request): Promise<Outcome> {
    const line = `${request.method} ${new URL(request.url).pathname}`
    const [, id] = /^GET .*\/jobs\/([\w-]{1,64})$/.exec(line) ?? []
    if (id) return relay.status(id)
    const [, route] = /^POST .*\/(calls|operations|faucet)$/.exec(line) ?? []
    if (route) return relay.submit(await submission(route, request))
    throw new Refusal(404, 'The facilitator has POST /calls, /operations and /faucet, and GET /jobs/<id>.')
  }

  async function handle(request: Request): Promise<Response> {
    if (request.method === 'OPTIONS') return new Response(null, { status: 204, headers })
    try {
      const outcome = await answer(request)
      return Response.json(outcome, { status: outcome.status === 'pending' ? 202 : 200, headers })
    } catch (error) {
      if (error instanceof Refusal) return refusal(error.message, error.status)
      onError(error)
      return Response.json(
        { error: 'The facilitator failed. The chain shows what was sent.' },
        { status: 500, headers },
      )
    }
  }

  return limited(handle, { bodyBytes: 32_768, atOnce: 512, refusal })
}

function refusal(refused: string, status: number): Response {
  return Response.json({ refused }, { status, headers })
}

async function read<Schema extends z.ZodType>(request: Request, schema: Schema): Promise<z.output<Schema>> {
  const json: unknown = await request.json().catch(() => {
    throw new Refusal(400, 'The body is not JSON.')
  })
  const { data, error } = schema.safeParse(json)
  if (error)
    throw new Refusal(
      400,
      error.issues.map(({ path, message }) => `${path.join('.') || 'body'}: ${message}`).join('; '),
    )
  return data
}
