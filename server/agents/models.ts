import { TRPCError } from '@trpc/server'
import type { Address } from 'viem'
import * as z from 'zod'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { checkUrl, GuardError } from '../../sdk/system/guard.ts'
import type { Resources } from '../context.ts'
import { seal, unseal } from '../secrets.ts'
import { badRequest } from './bad-request.ts'

/** The id of the model that the marketplace's own configuration names. */
export const marketplaceModel = 'marketplace'
const mostModels = 20

const printable = z
  .string()
  .trim()
  .regex(/^[\x21-\x7e]*$/, 'It can hold no spaces or special characters.')

export const newModel = z.object({
  provider: z.enum(['anthropic', 'openai-compatible']),
  url: z.string().trim().max(500),
  name: printable.min(1, "Enter the model's name.").max(200),
  apiKey: printable.max(2000),
})

export type ModelAccess = z.output<typeof newModel>

/** What a browser may know of a model. */
export interface ListedModel {
  id: string
  name: string
  /** Absent for the marketplace's. */
  host?: string
}

export async function listModels({ db, env }: Resources, owner: Address): Promise<ListedModel[]> {
  const rows = await db.agentModel.findMany({ where: { owner }, orderBy: { createdAt: 'asc' } })
  const own = rows.map(({ id, name, url }) => ({ id, name, host: new URL(url).host }))
  return env.model ? [...own, { id: marketplaceModel, name: env.model.name }] : own
}

/** A model can't be edited, so its key never goes anywhere but to the URL that it was given with. */
export async function addModel({ db, env }: Resources, owner: Address, model: ModelAccess): Promise<string> {
  let url: URL
  try {
    url = checkUrl(model.url, { allowLoopback: Deployment.allowsLoopback(env.deployment) })
  } catch (error) {
    throw error instanceof GuardError ? badRequest(error.message) : error
  }
  if (url.search || url.hash) {
    throw badRequest('Give the base URL, with no ? or # part.')
  }
  if ((await db.agentModel.count({ where: { owner } })) >= mostModels) {
    throw new TRPCError({
      code: 'FORBIDDEN',
      message: `You can keep ${mostModels} models. Remove one first.`,
    })
  }
  const id = crypto.randomUUID()
  // People paste the bare host, or the whole endpoint, as often as the base.
  const path = url.pathname.replace(/(?:\/messages|\/chat\/completions)?\/*$/, '') || '/v1'
  const apiKey = seal(env, ['AgentModel', id, 'apiKey'], model.apiKey)
  await db.agentModel.create({ data: { ...model, id, owner, url: url.origin + path, apiKey } })
  return id
}

export async function accessTo(
  { db, env }: Resources,
  owner: string,
  id: string,
): Promise<ModelAccess | undefined> {
  if (id === marketplaceModel) return env.model && { ...env.model, provider: 'openai-compatible', apiKey: '' }
  const row = await db.agentModel.findFirst({ where: { id, owner } })
  return row
    ? newModel.parse({ ...row, apiKey: unseal(env, ['AgentModel', id, 'apiKey'], row.apiKey) })
    : undefined
}
