import { createAnthropic } from '@ai-sdk/anthropic'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import {
  APICallError,
  type AssistantModelMessage,
  type ModelMessage,
  RetryError,
  streamText,
  type ToolSet,
} from 'ai'
import { gist } from '../../sdk/client/plain-text.ts'
import { pause } from '../../sdk/client/timing.ts'
import * as Json from '../../sdk/protocol/Json.ts'
import { GuardError } from '../../sdk/system/guard.ts'
import type { ModelAccess } from './models.ts'
import { Stop } from './stop.ts'

export interface Prompt {
  system: string
  messages: ModelMessage[]
  tools: ToolSet
}

/** What a model said, once it had said all of it. */
export interface Turn {
  text: string
  calls: { id: string; name: string; input: unknown }[]
  /** As its provider wants to see it again. */
  message: ModelMessage | undefined
  tokens: number | undefined
}

export interface Line {
  access: ModelAccess
  fetch: typeof fetch
  signal: AbortSignal
}

const mostBreaks = 2
const maxOutputTokens = 8192

/** The SDK waits out a 429 or a 5xx. An answer that breaks off is asked for again, and none of it is acted on. */
export async function askModel(line: Line, prompt: Prompt): Promise<Turn> {
  for (let breaks = 0; ; breaks++) {
    try {
      return await stream(line, prompt)
    } catch (error) {
      if (error instanceof Stop || line.signal.aborted) throw error
      const isRefusal = APICallError.isInstance(error) && (error.statusCode ?? 0) >= 400
      if (isRefusal || RetryError.isInstance(error) || error instanceof GuardError || breaks === mostBreaks)
        throw new Stop('failed', `The model gave no answer. ${explain(error, line.access.apiKey)}`)
      await pause(250 * 4 ** breaks, line.signal)
    }
  }
}

async function stream({ access, fetch, signal }: Line, prompt: Prompt): Promise<Turn> {
  // With no key given, even an empty one, a provider would send the server's own from the environment.
  const settings = { baseURL: access.url, apiKey: access.apiKey, fetch }
  const provider =
    access.provider === 'anthropic'
      ? createAnthropic(settings)
      : createOpenAICompatible({ ...settings, name: 'model', includeUsage: true })
  const answer = streamText({
    ...prompt,
    // The SDK would validate the whole conversation again at each turn, which soon costs more than all the rest.
    messages: prompt.messages.slice(0, 1),
    prepareStep: () => ({ messages: prompt.messages }),
    model: provider(access.name),
    // Anthropic needs a limit. Compatible servers differ over its name, and have their own.
    maxOutputTokens: access.provider === 'anthropic' ? maxOutputTokens : undefined,
    maxRetries: 4,
    abortSignal: signal,
    // By default an error is logged whole, with its request.
    onError() {},
  })
  for await (const part of answer.fullStream) if (part.type === 'error') throw part.error
  signal.throwIfAborted()
  const { text, toolCalls, response, usage, finishReason, rawFinishReason } = (await answer.steps)[0] ?? {}
  if (!rawFinishReason || !toolCalls) throw new Error('Its answer broke off')
  if (finishReason === 'length' || finishReason === 'content-filter')
    throw new Stop('failed', `The model's provider cut its answer short (${finishReason}).`)
  const said = response?.messages.find((message) => message.role === 'assistant')
  return {
    text: text ?? '',
    calls: toolCalls.map(({ toolCallId: id, toolName: name, input }) => ({ id, name, input })),
    message: said && mend(said),
    tokens: usage?.totalTokens,
  }
}

/** A provider refuses a whole conversation in which one call's arguments are not an object. */
function mend({ content, ...message }: AssistantModelMessage): ModelMessage {
  if (typeof content === 'string') return { ...message, content }
  const parts = content.map((part) =>
    part.type === 'tool-call' && !Json.isObject(part.input) ? { ...part, input: {} } : part,
  )
  return { ...message, content: parts }
}

/** Some providers repeat a wrong key in their refusal. */
function explain(error: unknown, apiKey: string): string {
  const cause = RetryError.isInstance(error) ? error.lastError : error
  const message = String((Object(cause) as { message?: unknown }).message ?? cause)
  const status = APICallError.isInstance(cause) && cause.statusCode ? `HTTP ${cause.statusCode}: ` : ''
  return `${status}${gist(apiKey ? message.replaceAll(apiKey, '[the key]') : message)}.`
}
