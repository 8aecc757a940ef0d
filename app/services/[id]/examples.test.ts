import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { examples } from './examples.ts'

const odd = `--it's "$HOME" \`echo x\` $(echo y) \\ !; *`
const service = { id: 7n, endpoint: `https://example.com/mcp?${odd}`, price: 1000n }
const inputSchema = {
  type: 'object',
  properties: { text: { type: 'string', examples: [odd] } },
  required: ['text'],
}
const deployment = { chainId: 8453, contracts: { usdc: '0x01' } }
const { bridge, curl, x402 } = examples(service, { name: odd, inputSchema }, deployment)

/** The words that a real shell hands to the program, which is a function here that only prints them. */
const wordsOf = (program: string, script: string) =>
  execFileSync('sh', ['-c', `${program}() { printf '%s\\n' "$@"; }\n${script}`], { encoding: 'utf8' })
    .trimEnd()
    .split('\n')

test("a seller's tool name and example reach the bridge as they are, and as no option", () => {
  expect(wordsOf('node', bridge).slice(4)).toEqual(['--', odd, JSON.stringify({ text: odd })])
})

test("a seller's tool name and example stay data in the x402 example", () => {
  const [, url = '', body = ''] =
    /paidFetch\((".*"), \{\n.*\n {2}body: JSON.stringify\((.*)\),/.exec(x402) ?? []
  expect(decodeURIComponent(new URL(JSON.parse(url)).pathname)).toBe(`/x402/tools/${odd}`)
  expect(JSON.parse(body)).toEqual({ text: odd })
})

test("a seller's endpoint and tool reach curl as they are", () => {
  const words = wordsOf('curl', curl)
  expect(words[words.indexOf('--url') + 1]).toBe(service.endpoint)
  expect(JSON.parse(words.at(-1) ?? '').params).toEqual({ name: odd, arguments: { text: odd } })
})
