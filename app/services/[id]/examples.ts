import type * as Wire from '../../../sdk/protocol/Wire.ts'
import { sampleArguments } from '../../_tools/parameters.ts'

/** Text as one word of a POSIX shell's command line, whatever a seller put in it. */
function word(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`
}

function curl(endpoint: string, request: object): string {
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, ...request })
  return `curl --globoff --url ${word(endpoint)} \\\n  -H 'content-type: application/json' \\\n  -d ${word(body)}`
}

/** Code that calls a tool. People paste it into a terminal, so a seller's words stay data in it. */
export function examples(
  { id, endpoint }: { id: bigint; endpoint: string },
  tool: Wire.Tool,
): Record<'bridge' | 'sdk' | 'curl', string> {
  const { name } = tool
  const args = sampleArguments(tool.inputSchema)
  const json = JSON.stringify(args)
  return {
    bridge: `node farebox.mjs call --service ${id} -- ${word(name)} ${word(json)}`,
    sdk: [
      "import { openBuyer } from '@farebox/sdk/node'",
      '',
      'const { client } = await openBuyer()',
      `const { result, cost } = await client.call(${id}n, ${JSON.stringify(name)}, ${json})`,
      'await client.close()',
    ].join('\n'),
    curl: [
      curl(endpoint, { method: 'tools/list' }),
      curl(endpoint, { method: 'tools/call', params: { name, arguments: args } }),
    ].join('\n\n'),
  }
}
