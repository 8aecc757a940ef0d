import { parse } from 'node:path'
import type { Logger } from '../log.ts'
import { importTools } from '../tools/module.ts'
import { Upstream } from './upstream.ts'

/** A module is loaded once, so its list never changes. */
const relistMs = 86_400_000

/** A seller's own tools, which run in the node's process. */
export function moduleUpstream(path: string, log: Logger): Upstream {
  return new Upstream({
    async connect() {
      const tools = new Map((await importTools(path)).map((tool) => [tool.definition.name, tool]))
      const definitions = [...tools.values()].map(({ definition }) => definition)
      return {
        list: async () => ({ about: { name: parse(path).name, summary: '' }, tools: definitions, notes: [] }),
        async call({ name }, args, context) {
          const tool = tools.get(name)
          if (!tool) throw new Error(`${path} has no tool named ${name}.`)
          return tool.call(args, context)
        },
        async close() {},
      }
    },
    secrets: [],
    keepsErrors: true,
    relistMs,
    log,
  })
}
