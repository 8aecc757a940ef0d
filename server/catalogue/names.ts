import type { Database } from '../database.ts'

/** What a service is called. One whose descriptor couldn't be read is known by its id. */
export function nameOf(id: bigint, name: string | null | undefined): string {
  return name ?? `Service ${id}`
}

export async function serviceNames(db: Database, ids: bigint[]): Promise<(id: bigint) => string> {
  const services = await db.service.findMany({
    where: { id: { in: [...new Set(ids)] } },
    select: { id: true, name: true },
  })
  const names = new Map(services.map(({ id, name }) => [id, name]))
  return (id) => nameOf(id, names.get(id))
}
