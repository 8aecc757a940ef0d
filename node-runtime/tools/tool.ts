import * as z from 'zod'
import type * as Wire from '../../sdk/protocol/Wire.ts'

export interface ToolContext {
  /** Aborts when the buyer cancels or the time is up. The call is then free, whatever the tool returns. */
  readonly signal: AbortSignal
  /** Reaches buyers who asked for progress. */
  progress(update: Wire.Progress): void
}

/** A tool as the node runs it. Throwing, or returning `isError`, makes the call free. */
export interface Tool {
  readonly definition: Wire.Tool
  call(args: Record<string, unknown>, context: ToolContext): Wire.ToolResult | Promise<Wire.ToolResult>
}

const toolErrorMark = Symbol.for('farebox.ToolError')

/** Tells the buyer what is wrong with its request. Any other error's message stays in the node's log. */
export class ToolError extends Error {
  override readonly name = 'ToolError'
  readonly [toolErrorMark] = true

  /** A tool module may import another copy of this package than the one that runs the node. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && toolErrorMark in value
  }
}

export interface ToolOptions<Input extends z.ZodType> {
  name: string
  title?: string
  description: string
  input: Input
  /** Published as `outputSchema`, for a tool that returns `structuredContent`. */
  output?: z.ZodType
  /** Changes nothing, so a call that a crash cut short may simply run again. */
  readOnly?: boolean
  /** Running it twice with the same arguments is the same as running it once. */
  idempotent?: boolean
  run(
    args: z.output<Input>,
    context: ToolContext,
  ): string | Wire.ToolResult | Promise<string | Wire.ToolResult>
}

/**
 * A tool whose arguments are checked against, and published as, a Zod schema.
 *
 * @example
 * defineTool({ name: 'shout', description: 'Upper-cases text.', input: z.object({ text: z.string() }),
 *   readOnly: true, run: ({ text }) => text.toUpperCase() })
 */
export function defineTool<Input extends z.ZodType>(options: ToolOptions<Input>): Tool {
  const { name, title, description, input, output, readOnly = false, idempotent = readOnly } = options
  return {
    definition: {
      name,
      title,
      description,
      inputSchema: z.toJSONSchema(input, { io: 'input' }),
      outputSchema: output && z.toJSONSchema(output),
      annotations: { readOnlyHint: readOnly, idempotentHint: idempotent },
    },
    call(args, context) {
      const parsed = input.safeParse(args)
      if (!parsed.success) {
        const issues = parsed.error.issues
          .slice(0, 5)
          .map(({ path, message }) => `${path.join('.') || 'arguments'}: ${message}`)
        throw new ToolError(`invalid arguments: ${issues.join('; ')}`)
      }
      const answer = options.run(parsed.data, context)
      return answer instanceof Promise ? answer.then(toResult) : toResult(answer)
    },
  }
}

function toResult(answer: string | Wire.ToolResult): Wire.ToolResult {
  return typeof answer === 'string' ? { content: [{ type: 'text', text: answer }] } : answer
}
