import { listen } from './loopback.ts'

export type Provider = 'anthropic' | 'openai-compatible'

/** A call's arguments are sent as they are if they are text, so they can be malformed. */
export type Reply =
  | { text?: string; calls?: [name: string, args: object | string][]; cut?: 'cleanly' | 'abruptly' }
  | { status: number; message: string }

/** A request, in terms that are the same for both providers. */
export interface Asked {
  key: string | null
  system: string
  input: string
  tools: { name: string; description: string }[]
  /** The results of the last turn's calls. */
  results: string[]
}

interface Block {
  type: string
  id: string
  text: string
  input: unknown
  tool_use_id: string
  content: string
}

interface Body {
  system?: Block[]
  tools?: (Asked['tools'][number] & { function?: Asked['tools'][number] })[]
  messages: {
    role: string
    content: string & Block[]
    tool_call_id: string
    tool_calls?: { id: string; function: { arguments: string } }[]
  }[]
}

type Said = Exclude<Reply, { status: number }>

const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)]
const json = (args: object | string) => (typeof args === 'string' ? args : JSON.stringify(args))
const callId = () => `call_${crypto.randomUUID().slice(0, 8)}`

/** The Messages API's events, and how many of them come after the content. */
function anthropicEvents({ text, calls = [] }: Said): [string[], number] {
  const blocks = [
    ...(text
      ? [
          {
            start: { type: 'text', text: '' },
            deltas: halves(text).map((text) => ({ type: 'text_delta', text })),
          },
        ]
      : []),
    ...calls.map(([name, args]) => ({
      start: { type: 'tool_use', id: callId(), name, input: {} },
      deltas: halves(json(args)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    })),
  ]
  const usage = { input_tokens: 100, output_tokens: 1 }
  const events = [
    {
      type: 'message_start',
      message: { id: 'msg_1', type: 'message', role: 'assistant', model: 'm', content: [], usage },
    },
    { type: 'ping' },
    ...blocks.flatMap(({ start, deltas }, index) => [
      { type: 'content_block_start', index, content_block: start },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    {
      type: 'message_delta',
      delta: { stop_reason: calls.length ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: 20 },
    },
    { type: 'message_stop' },
  ]
  return [events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`), 2]
}

function openAiEvents({ text, calls = [] }: Said): [string[], number] {
  const deltas = [
    { role: 'assistant', content: '' },
    ...(text ? halves(text).map((content) => ({ content })) : []),
    ...calls.flatMap(([name, args], index) => [
      { tool_calls: [{ index, id: callId(), type: 'function', function: { name, arguments: '' } }] },
      ...halves(json(args)).map((part) => ({ tool_calls: [{ index, function: { arguments: part } }] })),
    ]),
  ]
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: calls.length ? 'tool_calls' : 'stop' }] },
    { choices: [], usage: { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 } },
  ].map((chunk) =>
    JSON.stringify({ id: 'c1', object: 'chat.completion.chunk', created: 1, model: 'm', ...chunk }),
  )
  return [[...chunks, '[DONE]'].map((data) => `data: ${data}\n\n`), 3]
}

/** Throws where the real API would answer 400: at a call with no result, or whose arguments are no object. */
function read(provider: Provider, headers: Headers, { system, tools = [], messages }: Body): Asked {
  const last = messages.findLastIndex(({ role }) => role === 'assistant')
  const [said, after] = [messages[last], last < 0 ? [] : messages.slice(last + 1)]
  const isAnthropic = provider === 'anthropic'
  const calls = isAnthropic
    ? (said?.content ?? []).filter(({ type }) => type === 'tool_use')
    : (said?.tool_calls ?? []).map((call) => ({ id: call.id, input: JSON.parse(call.function.arguments) }))
  const results = isAnthropic
    ? after.flatMap(({ content }) => content.map((block) => [block.tool_use_id, block.content]))
    : after.map((message) => [message.tool_call_id, message.content])
  if (calls.map(({ id }) => id).join() !== results.map(([id]) => id).join())
    throw new Error('calls and results differ')
  if (calls.some(({ input }) => Object.prototype.toString.call(input) !== '[object Object]'))
    throw new Error("a call's input must be an object")
  return {
    key: isAnthropic
      ? headers.get('x-api-key')
      : (headers.get('authorization')?.replace('Bearer ', '') ?? null),
    system: isAnthropic ? (system?.[0]?.text ?? '') : (messages[0]?.content ?? ''),
    input: (isAnthropic ? messages[0]?.content[0]?.text : messages[1]?.content) ?? '',
    tools: tools.map((tool) => tool.function ?? tool),
    results: results.map(([, text = '']) => text),
  }
}

/** A loopback server that speaks a provider's streaming format, and gives the scripted replies in turn. */
export async function serveModel(
  provider: Provider,
  script: (Reply | ((asked: Asked) => Reply | Promise<Reply>))[],
) {
  const asked: Asked[] = []
  const path = provider === 'anthropic' ? '/v1/messages' : '/v1/chat/completions'
  const refuse = (status: number, message: string) =>
    Response.json(
      { type: 'error', error: { type: 'api_error', message } },
      { status, headers: { 'retry-after': '0' } },
    )

  const server = await listen(async (request) => {
    if (new URL(request.url).pathname !== path) return refuse(404, 'no such route')
    try {
      asked.push(read(provider, request.headers, await request.json()))
    } catch (error) {
      return refuse(400, String(error))
    }
    const next = script[asked.length - 1] ?? { status: 400, message: 'the script has ended' }
    const reply = typeof next === 'function' ? await next(asked.at(-1) as Asked) : next
    if ('status' in reply) return refuse(reply.status, reply.message)
    const [events, closing] = (provider === 'anthropic' ? anthropicEvents : openAiEvents)(reply)
    const headers = { 'content-type': 'text/event-stream' }
    const text = (reply.cut ? events.slice(0, -closing) : events).join('')
    if (reply.cut !== 'abruptly') return new Response(text, { headers })
    // It promises more than it sends, and hangs up.
    const body = new Blob([text]).stream()
    return new Response(body, {
      headers: { ...headers, 'content-length': `${text.length + 99}`, connection: 'close' },
    })
  })
  return { ...server, asked }
}
