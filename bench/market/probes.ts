import assert from 'node:assert/strict'
import pMap from 'p-map'
import { hashContents } from '../../server/indexer/contents.ts'
import { readToolList } from '../../server/indexer/tool-list.ts'
import type { Figure } from '../report.ts'
import { firstService, listOf, services, toolsPerService } from './listings.ts'
import { type Stage, until } from './stage.ts'

const [unchanged, changed] = [1000, 100]

type Range = { id: { gte: number; lt: number } }

function range(from: number, count: number): Range {
  return { id: { gte: firstService + from, lt: firstService + from + count } }
}

/** Makes some services due, and gives the rate at which the worker, which looks four times a second, probes them. */
async function probeAll({ db }: Stage, where: Range): Promise<number> {
  const since = new Date()
  const { count } = await db.service.updateMany({ where, data: { nextProbeAt: since } })
  const probed = { ...where, live: true, toolCount: toolsPerService, probedAt: { gte: since } }
  await until('the probes', async () => (await db.service.count({ where: probed })) === count)
  const seconds = (Date.now() - since.getTime()) / 1000
  assert.equal(await db.toolChange.count({ where: { kind: 'removed', serviceId: where.id } }), 0)
  await db.service.updateMany({ where, data: { nextProbeAt: new Date('2999-01-01') } })
  return count / seconds
}

/** Notes what an earlier probe would have, so that the next finds nothing new. */
async function markVisited({ db }: Stage, where: Range): Promise<void> {
  const rows = await db.service.findMany({ where })
  const hashes = await pMap(rows, async (service) => {
    const { tools } = await readToolList(
      async () => new Response(listOf(Number(service.id))),
      service.endpoint,
    )
    return hashContents(service, tools)
  })
  await db.$executeRaw`
    UPDATE "Service" s SET "contentHash" = hash
    FROM unnest(${rows.map(({ id }) => id)}::bigint[], ${hashes}::text[]) given(id, hash) WHERE s.id = given.id`
}

export async function timeProbes(stage: Stage): Promise<Figure[]> {
  const [routine, fresh] = [range(services / 2, unchanged), range(services / 2 + unchanged, changed)]
  await markVisited(stage, routine)
  return [
    { name: 'Worker storing changed tool lists', value: await probeAll(stage, fresh), unit: 'services/s' },
    {
      name: 'Worker probing, pruning and ranking',
      value: await probeAll(stage, routine),
      unit: 'services/s',
      // Every service is due once a minute.
      target: { atLeast: Math.ceil(services / 60) },
    },
  ]
}
