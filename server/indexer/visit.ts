import { rerank } from '../catalogue/rank.ts'
import type { Database, Prisma } from '../database.ts'
import type { Operator, Service } from '../generated/client.ts'
import { hashContents, storeContents } from './contents.ts'
import { type Description, type Outside, readDescriptor } from './descriptor.ts'
import { problemOf } from './download.ts'
import { inSeconds, longestRetrySeconds, type Probe, storeHealth } from './health.ts'
import { readToolList, type ToolList } from './tool-list.ts'

const descriptorSeconds = 6 * 3600

function descriptionColumns(
  read: Description | string | undefined,
): Partial<Pick<Description, 'name' | 'summary'>> & { links?: Prisma.InputJsonValue } {
  return typeof read === 'object' ? { ...read, links: read.links.map((link) => ({ ...link })) } : {}
}

/** Probes a service with `tools/list`, reads its descriptor if that is due, and stores what they said. */
export async function visitService(
  db: Database,
  outside: Outside,
  service: Service,
  storeRoutine: (probe: Probe) => Promise<void>,
): Promise<void> {
  const { id, active, category, endpoint, descriptorUri, descriptorHash } = service
  const [list, description] = await Promise.all([
    active ? probe(outside, service).catch(problemOf) : undefined,
    service.nextDescriptorAt <= new Date()
      ? readDescriptor(outside, descriptorUri, descriptorHash).catch(problemOf)
      : undefined,
  ])
  const answer = typeof list === 'object' ? list : undefined
  const described = descriptionColumns(description)
  const listing = {
    ...service,
    name: described.name ?? service.name,
    summary: described.name ? (described.summary ?? null) : service.summary,
  }
  const contentHash = hashContents(listing, answer?.tools)
  const isDescribedAsBefore = description === undefined || description === service.descriptorProblem
  if (list !== undefined && isDescribedAsBefore && contentHash === service.contentHash)
    return storeRoutine({ service, list })

  await db.$transaction(
    async (tx) => {
      const { count } = await tx.service.updateMany({
        // If the listing changed on the chain meanwhile, this is about its old self, and another visit is due.
        where: { id, active, category, endpoint, descriptorUri, descriptorHash },
        data: {
          ...described,
          ...(description !== undefined && {
            descriptorProblem: typeof description === 'string' ? description : null,
            nextDescriptorAt: inSeconds(typeof description === 'string' ? 0 : descriptorSeconds),
          }),
          ...(list === undefined && { live: false, nextProbeAt: inSeconds(descriptorSeconds) }),
          contentHash,
        },
      })
      if (count === 0) return
      if (contentHash !== service.contentHash) {
        // A service that is down keeps the tools that it last listed.
        const tools =
          answer?.tools ?? (await tx.tool.findMany({ where: { serviceId: id }, omit: { serviceId: true } }))
        await storeContents(tx, listing, tools)
      }
      if (list === undefined) await rerank(tx, [id])
      else await storeHealth(tx, [{ service: { ...service, contentHash }, list }])
    },
    { maxWait: 30_000, timeout: 60_000 },
  )
}

/** A first or unusually slow answer is timed again: the delay may have been our own start-up or the handshake. */
async function probe({ fetch }: Outside, { endpoint, latencyMs }: Service): Promise<ToolList> {
  const first = await readToolList(fetch, endpoint)
  if (latencyMs !== null && first.latencyMs < 2 * latencyMs) return first
  const second = await readToolList(fetch, endpoint).catch(() => first)
  return second.latencyMs < first.latencyMs ? second : first
}

/** Reads an operator's profile. One that can't be read leaves the operator known by its address. */
export async function visitOperator(db: Database, outside: Outside, operator: Operator): Promise<void> {
  const { address, profileUri } = operator
  const description = await readDescriptor(outside, profileUri).catch(problemOf)
  const isWorthRetrying = typeof description === 'string' && profileUri !== ''
  await db.operator.updateMany({
    where: { address, profileUri },
    data: {
      ...descriptionColumns(description),
      nextProfileAt: inSeconds(isWorthRetrying ? longestRetrySeconds : descriptorSeconds),
    },
  })
}
