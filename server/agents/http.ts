import { createHash, randomBytes } from 'node:crypto'
import { TRPCError } from '@trpc/server'
import { getHTTPStatusCodeFromError } from '@trpc/server/http'
import type { Address } from 'viem'
import * as z from 'zod'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import type { Resources } from '../context.ts'
import { units } from '../database.ts'
import type { Agent } from '../generated/client.ts'
import { limited } from '../request-limits.ts'
import { badRequest } from './bad-request.ts'
import { glance } from './glance.ts'
import { ownRun } from './run-view.ts'
import { noSuchRun, startRun } from './runs.ts'
import { longestInput } from './spec.ts'

const longestWait = 120
const largestBody = 8 * longestInput
const body = z.strictObject({ input: z.unknown().default('') })

const hashOf = (token: string): string => createHash('sha256').update(token).digest('hex')

/** Only the hash is stored. */
export function newToken(): { token: string; hash: string } {
  const token = `fbx_${randomBytes(32).toString('base64url')}`
  return { token, hash: hashOf(token) }
}

/** `POST /api/agents/:agent/runs` starts a run, and `GET /api/agents/:agent/runs/:run` reads one. */
export const handleRuns = limited(answer, { bodyBytes: largestBody })

async function answer(
  request: Request,
  resources: Resources,
  { agent: agentId, run }: { agent: string; run?: string },
): Promise<Response> {
  const { db, env } = resources
  try {
    const agent = await authorize(resources, request, agentId)
    const wait = Number(new URL(request.url).searchParams.get('wait'))
    if (!(wait >= 0 && wait <= longestWait)) throw badRequest(`wait is in seconds, from 0 to ${longestWait}.`)
    if (run !== undefined) {
      const where = { id: z.uuid().catch('').parse(run), agentId, trigger: 'http' as const }
      if (!(await db.agentRun.count({ where }))) throw noSuchRun()
    }
    const id = run ?? (await start(resources, request, agent))

    for (const deadline = Date.now() + wait * 1000; Date.now() < deadline && !request.signal.aborted; ) {
      const { state = 'ended' } = (await glance(db, id)) ?? {}
      if (state === 'ended' || state === 'waiting') break
    }
    const { state, outcome, spent, ...row } = await ownRun(db, agent.owner as Address, id)
    const text: string | undefined = row.answer ? JSON.parse(row.answer) : undefined
    const said = outcome === 'succeeded' ? { answer: text } : { problem: text || undefined }
    return Response.json(
      {
        id,
        state,
        outcome: outcome ?? undefined,
        ...said,
        spent: Amount.toDecimal(units(spent)),
        page: `${env.origin}/agents/runs/${id}`,
      },
      {
        status: run === undefined && state !== 'ended' ? 202 : 200,
        headers: { 'cache-control': 'no-store' },
      },
    )
  } catch (error) {
    if (!(error instanceof TRPCError)) throw error
    return Response.json({ error: error.message }, { status: getHTTPStatusCodeFromError(error) })
  }
}

async function authorize({ db }: Resources, request: Request, id: string): Promise<Agent> {
  const [, token = ''] = /^Bearer +(\S+)$/i.exec(request.headers.get('authorization') ?? '') ?? []
  const agent = await db.agent.findFirst({
    where: { id: z.uuid().catch('').parse(id), tokenHash: hashOf(token) },
  })
  if (agent) return agent
  throw new TRPCError({
    code: 'UNAUTHORIZED',
    message: "Send this agent's token as Authorization: Bearer TOKEN.",
  })
}

async function start(resources: Resources, request: Request, agent: Agent): Promise<string> {
  const tooLarge = new TRPCError({
    code: 'PAYLOAD_TOO_LARGE',
    message: `The input is at most ${longestInput} characters.`,
  })
  const text = await request.text()
  const input = attempt(() => {
    const given = body.parse(JSON.parse(text.trim() || '{}')).input
    return typeof given === 'string' ? given : JSON.stringify(given)
  })
  if (input === undefined) throw badRequest('The body must be JSON, such as {"input": "hello"}.')
  if (input.length > longestInput) throw tooLarge
  const key = request.headers.get('idempotency-key')
  return startRun(resources, agent, { trigger: 'http', input, idempotencyKey: key ? hashOf(key) : undefined })
}
