import type { Transaction } from '../database.ts'
import type { ToolChange } from '../generated/client.ts'
import type { ListedTool } from './tool-list.ts'

/** For each service. */
const keptChanges = 200

type Change = Omit<ToolChange, 'id' | 'at'>

export async function recordChanges(db: Transaction, changes: Change[]): Promise<void> {
  if (changes.length === 0) return
  await db.toolChange.createMany({ data: changes })
  await db.$executeRaw`
    DELETE FROM "ToolChange" WHERE id IN (
      SELECT id FROM unnest(${[...new Set(changes.map(({ serviceId }) => serviceId))]}::bigint[]) service, LATERAL (
        SELECT id FROM "ToolChange" WHERE "serviceId" = service ORDER BY id DESC OFFSET ${keptChanges}) old)`
}

export function changesBetween(serviceId: bigint, before: ListedTool[], after: ListedTool[]): Change[] {
  const old = new Map(before.map((tool) => [tool.name, tool]))
  const changes: Change[] = []
  for (const now of after) {
    const was = old.get(now.name)
    old.delete(now.name)
    const compared: [Change['kind'], string | null, string | null][] = was
      ? [
          ['description', was.title, now.title],
          ['description', was.description, now.description],
          ['schema', was.inputSchema, now.inputSchema],
          ['schema', was.outputSchema, now.outputSchema],
        ]
      : [['added', null, now.description]]
    for (const [kind, before, after] of compared) {
      if (before !== after) changes.push({ serviceId, tool: now.name, kind, before, after })
    }
  }
  for (const { name, description } of old.values()) {
    changes.push({ serviceId, tool: name, kind: 'removed', before: description, after: null })
  }
  return changes.slice(0, keptChanges)
}
