import { createHash } from 'node:crypto'
import { rerank } from '../catalogue/rank.ts'
import type { Database, Prisma, Transaction } from '../database.ts'
import type { Operator, Service } from '../generated/client.ts'
import { storeContents } from './contents.ts'
import { type Description, type Outside, readDescriptor } from './descriptor.ts'
import { problemOf } from './download.ts'
import { readToolList, type ToolList } from './tool-list.ts'

const probeSeconds = 60
const longestRetrySeconds = 300
const descriptorSeconds = 6 * 3600

function inSeconds(seconds: number): Date {
  // The spread keeps services that were listed together from being probed together for ever.
  return new Date(Date.now() + seconds * (900 + Math.random() * 200))
}

function descriptionColumns(
  read: Description | string | undefined,
): Partial<Pick<Description, 'name' | 'summary'>> & { links?: Prisma.InputJsonValue } {
  return typeof read === 'object' ? { ...read, links: read.links.map((link) => ({ ...link })) } : {}
}

/** Probes a service with `tools/list`, reads its descriptor if that is due, and stores what they said. */
export async function visitService(db: Database, outside: Outside, service: Service): Promise<void> {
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
  const contentHash = createHash('sha256')
    .update(JSON.stringify([listing.name, listing.summary, listing.category, answer?.tools]))
    .digest('base64')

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
          ...(list === undefined
            ? { live: false, nextProbeAt: inSeconds(descriptorSeconds) }
            : health(service, list)),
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
      if (list !== undefined) await countProbe(tx, id, answer?.latencyMs)
      await rerank(tx, [id])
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

function health(service: Service, list: ToolList | string): Prisma.ServiceUpdateManyMutationInput {
  const average = (old: number | null, sample: number, share: number): number =>
    old === null ? sample : old + (sample - old) * share
  const probedAt = new Date()
  if (typeof list === 'string') {
    return {
      probedAt,
      live: false,
      probeProblem: list,
      failedProbes: service.failedProbes + 1,
      // Uptime starts with the first answer, as a node is often listed a moment before it is started.
      uptime: service.uptime === null ? null : average(service.uptime, 0, 0.01),
      nextProbeAt: inSeconds(Math.min(1.5 ** service.failedProbes, longestRetrySeconds)),
    }
  }
  return {
    probedAt,
    live: true,
    probeProblem: null,
    failedProbes: 0,
    uptime: average(service.uptime, 1, 0.01),
    latencyMs: average(service.latencyMs, list.latencyMs, 0.3),
    toolCount: list.tools.length,
    toolsProblem: list.problem,
    nextProbeAt: inSeconds(probeSeconds),
  }
}

async function countProbe(db: Transaction, serviceId: bigint, latencyMs: number | undefined): Promise<void> {
  await db.$executeRaw`
    INSERT INTO "ProbeHour" AS p ("serviceId", hour, probes, answered, "latencyMs")
    VALUES (${serviceId}, date_trunc('hour', localtimestamp), 1, ${latencyMs === undefined ? 0 : 1}, ${latencyMs ?? 0})
    ON CONFLICT ("serviceId", hour) DO UPDATE
    SET probes = p.probes + 1, answered = p.answered + excluded.answered, "latencyMs" = p."latencyMs" + excluded."latencyMs"`
  await db.$executeRaw`
    DELETE FROM "ProbeHour" WHERE "serviceId" = ${serviceId} AND hour < localtimestamp - interval '48 hours'`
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
