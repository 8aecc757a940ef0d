import { randomBytes } from 'node:crypto'
import { TRPCError } from '@trpc/server'
import type { Address, Hex } from 'viem'
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts'
import type { Database, Prisma } from '../database.ts'
import type { Environment } from '../environment.ts'
import type { HostedNode, HostedService } from '../generated/client.ts'
import { seal, unseal } from '../secrets.ts'

export type Hosted = HostedNode & { services: HostedService[] }

export const withServices = { services: { orderBy: { createdAt: 'asc' } } } as const

export function findHosted(db: Pick<Database, 'hostedNode'>, operator: Address): Promise<Hosted | null> {
  return db.hostedNode.findUnique({ where: { operator }, include: withServices })
}

export async function requireHosted(db: Pick<Database, 'hostedNode'>, operator: Address): Promise<Hosted> {
  const node = await findHosted(db, operator)
  if (!node) throw new TRPCError({ code: 'NOT_FOUND', message: 'You have no hosted node.' })
  return node
}

export function hostingOf({ hosting }: Environment): NonNullable<Environment['hosting']> {
  if (!hosting) throw new TRPCError({ code: 'FORBIDDEN', message: 'This marketplace hosts no nodes.' })
  return hosting
}

export function newNode(env: Environment, operator: Address): Prisma.HostedNodeCreateManyInput {
  const key = generatePrivateKey()
  return {
    operator,
    hotKey: privateKeyToAddress(key),
    hotKeySecret: seal(env, ['HostedNode', operator, 'hotKeySecret'], key),
    tokenSecret: seal(env, ['HostedNode', operator, 'tokenSecret'], randomBytes(32).toString('base64url')),
  }
}

export function hotKeyOf(env: Environment, node: HostedNode): Hex {
  return unseal(env, ['HostedNode', node.operator, 'hotKeySecret'], node.hotKeySecret) as Hex
}

export function tokenOf(env: Environment, node: HostedNode): string {
  return unseal(env, ['HostedNode', node.operator, 'tokenSecret'], node.tokenSecret)
}

/** It holds the hosted service's own id, so it is known before the registry gives out one of its own. */
export function endpointOf(env: Environment, { id }: Pick<HostedService, 'id'>): string {
  return `${hostingOf(env).url}/n/${id}/mcp`
}

/** Whether a listing leads to one of these hosted services, even if the host's URL has changed since. */
export function leadsTo(services: HostedService[], { endpoint }: { endpoint: string }): boolean {
  return services.some(({ id }) => endpoint.endsWith(`/n/${id}/mcp`))
}

/** For what can't be done as things stand. */
export function refusal(message: string): TRPCError {
  return new TRPCError({ code: 'FORBIDDEN', message })
}
