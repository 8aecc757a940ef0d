import { randomBytes } from 'node:crypto'
import { TRPCError } from '@trpc/server'
import pMap from 'p-map'
import type { Address } from 'viem'
import * as z from 'zod'
import * as Services from '../../sdk/chain/Services.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { checkUrl, GuardError } from '../../sdk/system/guard.ts'
import type { Resources } from '../context.ts'
import { type Transaction, units } from '../database.ts'
import type { Environment } from '../environment.ts'
import type { HostedService } from '../generated/client.ts'
import { readNodes } from './dashboard/nodes.ts'
import { settleSession } from './dashboard/sessions.ts'
import {
  endpointOf,
  findHosted,
  type Hosted,
  hostingOf,
  leadsTo,
  newNode,
  refusal,
  requireHosted,
} from './hosted-node.ts'
import { obstacleToHosting } from './hot-key.ts'
import { quotas } from './quotas.ts'
import { type Source, sealSource, source, sourceOf } from './source.ts'

const line = (longest: number): z.ZodString =>
  z
    .string()
    .trim()
    .max(longest)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'It must be one line of text.')

export const draftInput = z.object({
  source,
  tools: z.array(line(128).min(1)).min(1, 'Choose at least one tool.').max(quotas.toolsPerService),
  name: line(60).min(1, 'Give it a name.'),
  summary: line(200),
  category: z.string().regex(/^mcp:[a-z0-9-]{1,60}$/, 'A category has only letters, digits and hyphens.'),
  price: z
    .bigint()
    .min(0n)
    .max(10n ** 12n, 'A call can cost $1,000,000 at most.'),
})

/** A hosted service as its operator sees it: no key, and of an upstream's URL only the host. */
export interface HostedView
  extends Pick<HostedService, 'id' | 'serviceId' | 'label' | 'problem' | 'name' | 'summary' | 'category'> {
  price: bigint
  endpoint: string
  isPack: boolean
}

const packLabel = 'a built-in pack'

export function toView(env: Environment, service: HostedService): HostedView {
  const { id, serviceId, label, problem, name, summary, category } = service
  const derived = {
    price: units(service.price),
    endpoint: endpointOf(env, service),
    isPack: label === packLabel,
  }
  return { id, serviceId, label, problem, name, summary, category, ...derived }
}

function labelOf(env: Environment, given: Source): string {
  if (given.kind === 'pack') return packLabel
  try {
    const { host } = checkUrl(given.url, { allowLoopback: Deployment.allowsLoopback(env.deployment) })
    return `${given.kind === 'mcp' ? 'the MCP server' : 'the API described'} at ${host}`
  } catch (error) {
    throw error instanceof GuardError ? new TRPCError({ code: 'BAD_REQUEST', message: error.message }) : error
  }
}

/** One operator's changes take turns. */
async function lock(tx: Transaction, operator: Address): Promise<Hosted> {
  await tx.$executeRaw`SELECT 1 FROM "HostedNode" WHERE operator = ${operator} FOR UPDATE`
  return requireHosted(tx, operator)
}

function serviceOf(node: Hosted, id: string): HostedService {
  const service = node.services.find((each) => each.id === id)
  if (!service) throw new TRPCError({ code: 'NOT_FOUND', message: 'You host no such service.' })
  return service
}

/** Why this operator can host nothing more just now. */
export async function obstacleToAdding(resources: Resources, operator: Address): Promise<string | undefined> {
  const { db, env } = resources
  const hosted = await findHosted(db, operator)
  const running = await db.hostedNode.count({ where: { folder: { not: null } } })
  if (!hosted?.folder && running >= hostingOf(env).mostNodes) {
    return 'This marketplace has no room for another hosted node. You can still sell from your own machine.'
  }
  return (hosted && obstacleIn(hosted)) ?? obstacleToHosting(resources, operator, hosted)
}

function obstacleIn({ goal, services }: Hosted): string | undefined {
  if (goal === 'deleted') return 'Your hosted node is being deleted. Try again when it has gone.'
  if (goal === 'stopped') return 'Your hosted node is stopped. Start it again first.'
  if (services.length >= quotas.services) return `A hosted node has at most ${quotas.services} services.`
}

/** Keeps what is to be sold. The host starts serving it once the operator's wallet has listed its endpoint. */
export async function addService(
  resources: Resources,
  operator: Address,
  input: z.output<typeof draftInput>,
): Promise<{ hotKey: Address; service: HostedView }> {
  const { db, env } = resources
  const obstacle = await obstacleToAdding(resources, operator)
  if (obstacle) throw refusal(obstacle)
  const id = randomBytes(12).toString('hex')
  const sealed = { source: sealSource(env, id, input.source), label: labelOf(env, input.source) }
  return db.$transaction(async (tx) => {
    await tx.hostedNode.createMany({ data: newNode(env, operator), skipDuplicates: true })
    const node = await lock(tx, operator)
    const late = obstacleIn(node)
    if (late) throw refusal(late)
    const service = await tx.hostedService.create({
      data: { ...input, ...sealed, id, operator, price: `${input.price}` },
    })
    return { hotKey: node.hotKey as Address, service: toView(env, service) }
  })
}

export async function replaceKey(
  { db, env }: Resources,
  operator: Address,
  { id, key }: { id: string; key: string },
): Promise<void> {
  const held = sourceOf(env, serviceOf(await requireHosted(db, operator), id))
  if (held.kind === 'pack') throw refusal('A built-in pack needs no key.')
  await db.hostedService.updateMany({
    where: { id },
    data: { source: sealSource(env, id, { ...held, key }) },
  })
}

/**
 * Deletes a paused service. A node's store outlives its services, so their vouchers are settled whatever happens
 * here. The last service takes the node with it, which the host erases only once everything has been settled.
 */
export async function removeService(resources: Resources, operator: Address, id: string): Promise<void> {
  const { db, chain } = resources
  const service = serviceOf(await requireHosted(db, operator), id)
  const listings = await Services.ofOperator(chain, operator)
  const own = listings.filter((listing) => leadsTo([service], listing))
  if (own.some(({ active }) => active)) {
    throw refusal('Pause its listing first, or buyers would pay into a service that is gone.')
  }
  // A session with no call yet is in no store, and its deposit would stay locked until it expires.
  const where = { operator, closedBlock: null, serviceId: { in: own.map((listing) => listing.id) } }
  const [open, nodes] = await Promise.all([
    db.session.findMany({ where, orderBy: [{ closedBlock: 'desc' }, { id: 'desc' }], take: 200 }),
    readNodes(resources, operator),
  ])
  const hosted = nodes.filter((node) => node.isHosted)
  await pMap(open, (session) => settleSession(hosted, session).catch(() => {}), { concurrency: 200 })

  await db.$transaction(async (tx) => {
    const node = await lock(tx, operator)
    const rest = node.services.filter((each) => each.id !== id)
    const isLast =
      rest.length === 0 || (node.folder !== null && rest.every((each) => each.serviceId === null))
    if (isLast) await tx.hostedNode.update({ where: { operator }, data: { goal: 'deleted' } })
    else await tx.hostedService.deleteMany({ where: { id } })
  })
}

export async function setRunning({ db }: Resources, operator: Address, isRunning: boolean): Promise<void> {
  await db.$transaction(async (tx) => {
    if ((await lock(tx, operator)).goal === 'deleted') throw refusal('Your hosted node is being deleted.')
    const data = isRunning ? ({ goal: 'serving', settled: false } as const) : ({ goal: 'stopped' } as const)
    await tx.hostedNode.update({ where: { operator }, data })
  })
}

/** Deletes the whole node, once no listing sends buyers to it. */
export async function removeNode({ db, chain }: Resources, operator: Address): Promise<void> {
  const { services } = await requireHosted(db, operator)
  const listings = await Services.ofOperator(chain, operator)
  if (listings.some((listing) => listing.active && leadsTo(services, listing))) {
    throw refusal('A listing still sends buyers to your hosted node. Pause it or move it first.')
  }
  await db.hostedNode.updateMany({ where: { operator }, data: { goal: 'deleted' } })
}
