// The nodes load this, so it imports nothing of Farebox's at run time.
import { randomBytes } from 'node:crypto'
import { closeSync, openSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Tool } from '../node-runtime/index.ts'

/** Small enough that a limit on file size hits the node's store first. */
const runsPerFile = 4000
const processName = randomBytes(4).toString('hex')
let runs = 0
let file: number | undefined

/** The line is in the kernel's hands before the tool returns, so it outlives a SIGKILL. */
function record(tool: string, label: unknown): string {
  if (file === undefined || runs % runsPerFile === 0) {
    if (file !== undefined) closeSync(file)
    file = openSync(join(process.env.FAREBOX_CHAOS_RUNS as string, `${processName}.${runs}`), 'a')
  }
  const line = `${tool} ${label} ${processName}.${runs++}`
  if (writeSync(file, `\n${line}`) <= line.length) throw new Error('The disk is full.')
  return line
}

/** Each run answers with its own line. One in a hundred fails, and one in a hundred takes a while. */
function recorded(name: string, readOnlyHint: boolean): Tool {
  return {
    definition: {
      name,
      description: 'Records its run.',
      inputSchema: { type: 'object', properties: { label: { type: 'string' } } },
      annotations: { readOnlyHint },
    },
    call({ label }) {
      const text = record(name, label)
      const result = { content: [{ type: 'text', text }], isError: runs % 100 === 37 }
      return runs % 100 === 71 ? sleep(20, result) : result
    },
  }
}

export default [recorded('act', false), recorded('look', true)]
