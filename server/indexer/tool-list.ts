import * as z from 'zod'
import * as Nesting from '../../sdk/protocol/Nesting.ts'
import type { Tool } from '../generated/client.ts'
import { download, parseJson, Unreadable } from './download.ts'
import { boundedLine, boundedText } from './text.ts'

export type ListedTool = Omit<Tool, 'serviceId'>

export interface ToolList {
  tools: ListedTool[]
  /** What was left out, and why. */
  problem: string | null
  latencyMs: number
}

const mostTools = 1000
const longestName = 128
const longestSchema = 64_000
const deepestSchema = 64

const answer = z.object({ result: z.object({ tools: z.array(z.unknown()) }) })

/** Only the name is needed to call a tool, so a fault in any other field costs just that field. */
const entry = z.object({
  name: z
    .string()
    .min(1)
    .refine((name) => boundedLine(name, longestName) === name),
  title: z.string().catch(''),
  description: z.string().catch(''),
  inputSchema: z.unknown().optional(),
  outputSchema: z.unknown().optional(),
  annotations: z.record(z.string(), z.unknown()).catch({}),
})

export async function readToolList(fetcher: typeof fetch, endpoint: string): Promise<ToolList> {
  const start = performance.now()
  const bytes = await download(fetcher, endpoint, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' }),
  })
  const latencyMs = performance.now() - start
  const given = answer.safeParse(parseJson(bytes)).data?.result.tools
  if (!given) throw new Unreadable('its answer is not a list of tools')

  const problems = new Set(given.length > mostTools ? [`Only its first ${mostTools} tools are shown.`] : [])
  const tools = new Map<string, ListedTool>()
  for (const candidate of given.slice(0, mostTools)) {
    const tool = entry.safeParse(candidate).data
    if (!tool || tools.has(tool.name)) {
      problems.add(
        `A tool is left out: its name must be unique, visible and at most ${longestName} characters.`,
      )
      continue
    }
    const inputSchema = schemaText(tool.inputSchema)
    if (!inputSchema) {
      problems.add(
        `An input schema is left out: it must be an object of at most 64 kB and ${deepestSchema} levels.`,
      )
    }
    tools.set(tool.name, {
      name: tool.name,
      position: tools.size,
      title: boundedLine(tool.title, 120) || null,
      description: boundedText(tool.description, 4000),
      inputSchema: inputSchema ?? '{"type":"object"}',
      outputSchema: schemaText(tool.outputSchema),
      readOnly: tool.annotations.readOnlyHint === true,
      idempotent: tool.annotations.idempotentHint === true,
    })
  }
  return { tools: [...tools.values()], problem: [...problems].join(' ') || null, latencyMs }
}

function schemaText(schema: unknown): string | null {
  if (
    typeof schema !== 'object' ||
    !schema ||
    Array.isArray(schema) ||
    Nesting.exceeds(schema, deepestSchema)
  )
    return null
  const text = JSON.stringify(schema)
  return text.length <= longestSchema ? text : null
}
