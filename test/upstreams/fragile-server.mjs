// An MCP server on stdio that misbehaves on request.
import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))
const text = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] })
const slowPattern = { type: 'object', properties: { word: { type: 'string', pattern: '^(a+)+$' } } }
let names = ['status', 'crash', 'hold', 'swap', 'leak', 'word', 'old']
let cancelled = 0
const helper = spawn('sleep', ['600'], { stdio: 'ignore' })
console.log('Starting, and logging to the wrong stream')

const tools = {
  status: () => ({ result: text({ pid: process.pid, helper: helper.pid, cancelled, env: process.env }) }),
  crash: () => process.exit(3),
  hold: ({ _meta }) => send({ method: 'notifications/progress', params: { ..._meta, progress: 1 } }),
  leak: () => ({ error: { code: -32602, message: `${process.env.API_KEY} is not valid` } }),
  word: (params) => ({ result: { content: [], structuredContent: params.arguments } }),
  swap() {
    names = [...names.filter((name) => name !== 'old'), 'priced', 'unpriced']
    send({ method: 'notifications/tools/list_changed' })
    return { result: text('swapped') }
  },
}

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line)
  if (method === 'notifications/cancelled') cancelled++
  if (method === 'initialize') {
    const [serverInfo, capabilities] = [{ name: 'fragile', version: '1' }, { tools: { listChanged: true } }]
    send({ id, result: { protocolVersion: '2025-06-18', serverInfo, capabilities } })
  }
  if (method === 'tools/list') {
    const listed = names.map((name) => ({ name, inputSchema: slowPattern, outputSchema: slowPattern }))
    send({ id, result: { tools: [...listed, { name: 'broken', inputSchema: 7 }] } })
  }
  const answer = method === 'tools/call' && tools[params.name](params)
  if (answer) send({ id, ...answer })
})
