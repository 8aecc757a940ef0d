import { plainText } from '../../sdk/client/plain-text.ts'
import { exampleArguments } from '../../sdk/protocol/Bazaar.ts'
import type { Tool } from '../tools/tool.ts'

export interface Rehearsal {
  tool: Tool
  args: Record<string, unknown>
}

const rehearsalMs = 60_000

/** A call that is safe to make unasked: the tool says that it is read-only, and its schema supplies the arguments. */
export function pickRehearsal(tools: readonly Tool[]): Rehearsal | undefined {
  for (const tool of tools) {
    const args =
      tool.definition.annotations?.readOnlyHint === true && exampleArguments(tool.definition.inputSchema)
    if (args) return { tool, args }
  }
}

/** Makes one call, and gives the start of its result as a line. Throws if a buyer would not have been charged. */
export async function rehearse(tool: Tool, args: Record<string, unknown>): Promise<string> {
  const result = await tool.call(args, { signal: AbortSignal.timeout(rehearsalMs), progress() {} })
  const line = plainText(result.content.map(({ type, text }) => text ?? `[${type}]`).join(' '), 200)
  if (result.isError) throw new Error(line)
  return line
}
