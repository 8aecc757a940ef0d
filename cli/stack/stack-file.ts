import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import * as z from 'zod'
import * as Deployment from '../../sdk/protocol/Deployment.ts'

const schema = Deployment.schema.extend({
  web: z.url(),
  facilitator: z.url(),
  database: z.string(),
  node: z.object({ url: z.url(), token: z.string(), pid: z.int().optional() }),
  /** Of `up` itself, and of each part. */
  pids: z.record(z.string(), z.int()),
})

/** `stack.json`, which is there only while the stack is up. */
export type StackFile = z.output<typeof schema>

export function stackFilePath(folder: string): string {
  return join(folder, 'stack.json')
}

export async function readStackFile(folder: string): Promise<StackFile | undefined> {
  const text = await readFile(stackFilePath(folder), 'utf8').catch(() => undefined)
  return text === undefined ? undefined : schema.parse(JSON.parse(text))
}
