import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import * as z from 'zod'
import { defineTool, demoTools, type Tool, ToolError } from '../node-runtime/index.ts'
import type { CallError } from '../sdk/client/call-error.ts'
import type { Timing } from '../sdk/client/timing.ts'

/** Short waits, where a wait that ends too soon on a busy machine changes no outcome. */
export const quick: Partial<Timing> = { resends: [5, 10, 20], patience: 5 }

/** A folder that is removed when the running test ends. */
export function temporaryHome(): string {
  const home = mkdtempSync(join(tmpdir(), 'farebox-home-'))
  onTestFinished(() => rmSync(home, { recursive: true, force: true }))
  return home
}

export async function failure(call: Promise<unknown>): Promise<CallError> {
  return call.then(
    (value) => Promise.reject(new Error('The call was expected to fail.', { cause: value })),
    (error) => error,
  )
}

export const pixel = { type: 'image', data: 'iVBORw0KGgo=', mimeType: 'image/png' }

/** Tools that show what a node did: how often each label ran, and which calls are being held. */
export function observedTools() {
  const runs = new Map<string, number>()
  const held = new Map<string, () => void>()
  const aborted = new Set<string>()
  const label = z.object({ label: z.string() })
  const tools: Tool[] = [
    ...demoTools,
    defineTool({
      name: 'tally',
      description: 'Counts its runs.',
      input: label,
      run({ label }) {
        runs.set(label, (runs.get(label) ?? 0) + 1)
        if (label.startsWith('throw')) throw new Error('connect ECONNREFUSED')
        if (label.startsWith('refuse')) throw new ToolError('no such record')
        return {
          content: [{ type: 'text', text: `${label} run ${runs.get(label)}` }],
          isError: label.startsWith('fail'),
        }
      },
    }),
    defineTool({
      name: 'hold',
      description: 'Answers when it is released.',
      input: label,
      run: ({ label }, { signal, progress }) =>
        new Promise<string>((resolve) => {
          progress({ progress: 1, total: 2, message: 'halfway' })
          held.set(label, () => resolve('released'))
          signal.addEventListener('abort', () => aborted.add(label))
        }),
    }),
    defineTool({
      name: 'chart',
      description: 'Draws points.',
      input: z.object({ points: z.array(z.number()), padding: z.number().default(0) }),
      output: z.object({ count: z.number() }),
      run: ({ points, padding }) => ({
        content: [pixel, { type: 'text', text: 'x'.repeat(padding) }],
        structuredContent: { count: points.length },
      }),
    }),
  ]
  return { tools, runs, held, aborted }
}
