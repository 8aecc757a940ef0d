import { createHash } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import * as z from 'zod'
import type { Journal } from '../client/journal.ts'
import { table } from '../client/table.ts'
import { attempt } from '../protocol/Crypto.ts'
import * as Json from '../protocol/Json.ts'
import type * as Market from '../protocol/Market.ts'
import { toolName } from './tool-name.ts'

const wording = z.object({ description: z.string(), schema: z.string() })
const use = wording.extend({ name: z.string(), usedAt: z.number() })

type Wording = z.output<typeof wording>

/** What the buyer was shown of each tool, so that a seller can't change it unnoticed. */
export interface ToolMemory {
  /** Only the first showing counts: a client may keep an old list for as long as it likes. */
  show(tool: Market.Tool): void
  /** The price at which the tool was first shown, or last accepted. */
  quote(tool: Market.Tool): bigint
  accept(tool: Market.Tool, price: bigint): void
  /** Records a use, and names what has changed since the last one, or since the tool was shown. */
  use(tool: Market.Tool): Promise<(keyof Wording)[]>
  /** Listed names, the latest first. */
  recent(): Promise<string[]>
}

/** Uses this close together count as one, which saves a write on most calls. */
const sameUse = 10_000

export function createToolMemory(journal: Journal, scope: string): ToolMemory {
  const uses = table(journal, `tool/${scope}/`, use)
  const shown = new LRUCache<string, Wording & { price: bigint }>({ max: 10_000 })
  const hashes = new WeakMap<Market.Tool, Wording>()

  function wordingOf(tool: Market.Tool): Wording {
    const hash = (value: unknown): string =>
      createHash('sha256')
        .update(attempt(() => Json.canonical(value)) ?? JSON.stringify(value))
        .digest('base64url')
    const hashed = hashes.get(tool) ?? {
      description: hash(tool.description ?? ''),
      schema: hash(tool.inputSchema),
    }
    hashes.set(tool, hashed)
    return hashed
  }

  function accept(tool: Market.Tool, price: bigint): void {
    shown.set(toolName(tool), { ...wordingOf(tool), price })
  }

  return {
    show(tool) {
      if (!shown.has(toolName(tool))) accept(tool, tool.price)
    },
    quote: (tool) => shown.get(toolName(tool))?.price ?? tool.price,
    accept,
    async use(tool) {
      const name = toolName(tool)
      const now = wordingOf(tool)
      let changes: (keyof Wording)[] = []
      await uses.update(name, (last) => {
        const known = last ?? shown.get(name) ?? now
        changes = wording.keyof().options.filter((part) => known[part] !== now[part])
        const isSame = last && changes.length === 0 && last.usedAt > Date.now() - sameUse
        return isSame ? last : { ...now, name, usedAt: Date.now() }
      })
      return changes
    },
    recent: async () => (await uses.all()).sort((a, b) => b.usedAt - a.usedAt).map(({ name }) => name),
  }
}
