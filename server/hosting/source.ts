import * as z from 'zod'
import type { Environment } from '../environment.ts'
import type { HostedService } from '../generated/client.ts'
import { seal, unseal } from '../secrets.ts'

export const upstreamKey = z
  .string()
  .trim()
  .min(6, 'A key has at least 6 characters.')
  .max(4096)
  .regex(/^[ -~]+$/, 'A key is one line of ASCII characters.')

export const upstreamSource = z.object({
  kind: z.enum(['mcp', 'openapi']),
  url: z.string().trim().min(1, 'Enter the URL.').max(2000),
  key: upstreamKey.optional(),
  /** Without it, the key goes as an MCP bearer token, or where the OpenAPI document says. */
  header: z
    .string()
    .trim()
    .regex(/^[\w-]{1,64}$/, 'A header name has only letters, digits and hyphens.')
    .optional(),
})

/** Where a hosted service's tools come from. No kind of source is a command or code. */
export const source = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('pack'), pack: z.string().regex(/^[a-z-]{1,32}$/) }),
  upstreamSource,
])

export type Source = z.output<typeof source>
export type UpstreamSource = z.output<typeof upstreamSource>

export function sealSource(env: Environment, id: string, value: Source): string {
  return seal(env, ['HostedService', id, 'source'], JSON.stringify(value))
}

export function sourceOf(env: Environment, row: Pick<HostedService, 'id' | 'source'>): Source {
  return source.parse(JSON.parse(unseal(env, ['HostedService', row.id, 'source'], row.source)))
}

/** How a key reaches the upstream. */
export function accessOf({ kind, key, header }: UpstreamSource): {
  headers?: Record<string, string>
  credentials?: Record<string, string>
} {
  if (key === undefined) return {}
  if (header === undefined && kind === 'openapi') return { credentials: { '*': key } }
  const name = header ?? 'Authorization'
  const isBare = name.toLowerCase() === 'authorization' && !key.includes(' ')
  return { headers: { [name]: isBare ? `Bearer ${key}` : key } }
}
