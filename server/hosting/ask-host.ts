import { TRPCError } from '@trpc/server'
import superjson from 'superjson'
import type { Address } from 'viem'
import type { Environment } from '../environment.ts'
import { type Place, seal } from '../secrets.ts'
import type { Desk } from './host/desk.ts'
import { hostingOf } from './hosted-node.ts'

/** A question is sealed, which both hides the keys in it and shows that it came from the web app. */
export const questionPlace: Place = ['Host', 'desk', 'question']

/** Asks the host process for what needs the node runtime, which the web app doesn't load. */
export async function askHost<Name extends keyof Desk>(
  env: Environment,
  name: Name,
  operator: Address,
  ...input: Parameters<Desk[Name]> extends [Address, ...infer Rest] ? Rest : []
): Promise<Awaited<ReturnType<Desk[Name]>>> {
  const question = seal(env, questionPlace, JSON.stringify({ name, operator, input }))
  const response = await fetch(`${hostingOf(env).url}/desk`, {
    method: 'POST',
    body: JSON.stringify(question),
    signal: AbortSignal.timeout(120_000),
  }).catch(() => undefined)
  if (response?.ok) return superjson.deserialize<Awaited<ReturnType<Desk[Name]>>>(await response.json())
  if (response?.status === 422) {
    throw new TRPCError({ code: 'BAD_REQUEST', message: (await response.json()).error })
  }
  throw new TRPCError({
    code: 'SERVICE_UNAVAILABLE',
    message: 'The server that runs hosted nodes is not answering. Nothing changed; try again in a minute.',
  })
}
