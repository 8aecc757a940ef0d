import { createHash } from 'node:crypto'

export interface ToolId {
  serviceId: bigint
  name: string
}

/** With a client's own prefix, such as `mcp__farebox__`, a name stays under the 60 characters that some allow. */
const longest = 40

/**
 * The name under which the bridge lists a tool. It depends on nothing but the service and the tool's own
 * name, so it is the same in every process and whatever else is on sale.
 *
 * @example
 * toolName({ serviceId: 7n, name: 'wordcount' }) // 'wordcount_s7'
 */
export function toolName({ serviceId, name }: ToolId): string {
  const suffix = `_s${serviceId}`
  const room = longest - suffix.length
  if (/^[a-zA-Z][\w-]*$/.test(name) && !name.includes('--') && name.length <= room) return name + suffix
  const hash = createHash('sha256').update(name, 'utf16le').digest('hex').slice(0, 8)
  const stem = name.replace(/[^a-zA-Z0-9]+/g, '_').replace(/^[\d_]+/, '')
  return `${stem.slice(0, room - 10) || 'tool'}--${hash}${suffix}`
}

export function serviceOf(listedName: string): bigint | undefined {
  const [, id] = /_s([1-9]\d{0,19})$/.exec(listedName) ?? []
  return id ? BigInt(id) : undefined
}
