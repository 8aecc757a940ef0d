import * as z from 'zod'
import { defineTool, demoTools, ToolError } from '../node-runtime/index.ts'

/** The demo tools, and `act`, which has side effects and does as its arguments say. */
export function scriptedTools() {
  const runs: string[] = []
  const aborted: string[] = []
  const releases = new Map<string, () => void>()
  const act = defineTool({
    name: 'act',
    description: 'Does as it is told.',
    input: z.object({
      name: z.string(),
      end: z.enum(['succeed', 'throw', 'refuse', 'isError', 'nonsense', 'huge']).default('succeed'),
      hold: z.boolean().default(false),
    }),
    async run({ name, end, hold }, context) {
      runs.push(name)
      context.signal.addEventListener('abort', () => aborted.push(name))
      context.progress({ progress: 1, total: 2, message: name })
      if (hold) await new Promise<void>((resolve) => releases.set(name, resolve))
      if (end === 'throw') throw new Error(`secret at https://user:hunter2@upstream.example/v1?key=hunter2`)
      if (end === 'refuse') throw new ToolError('no such city')
      if (end === 'isError') return { content: [{ type: 'text', text: 'failed' }], isError: true }
      if (end === 'nonsense') return {} as never
      return end === 'huge' ? 'x'.repeat(200_000) : `error-free run ${runs.length}`
    },
  })
  return {
    tools: [...demoTools, act],
    aborted,
    count: (name: string) => runs.filter((run) => run === name).length,
    release: (name: string) => releases.get(name)?.(),
  }
}
