import type { Deployment } from '../../../sdk/protocol/Deployment.ts'
import type * as Wire from '../../../sdk/protocol/Wire.ts'
import * as X402 from '../../../sdk/protocol/X402.ts'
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
  { id, endpoint, price }: { id: bigint; endpoint: string; price: bigint },
  tool: Wire.Tool,
  { chainId, contracts }: Pick<Deployment, 'chainId'> & { contracts: { usdc: string } },
): Record<'bridge' | 'sdk' | 'x402' | 'curl', string> {
  const { name } = tool
  const args = sampleArguments(tool.inputSchema)
  const json = JSON.stringify(args)
  const network = X402.network(chainId)
  return {
    bridge: `node farebox.mjs call --service ${id} -- ${word(name)} ${word(json)}`,
    sdk: [
      "import { openBuyer } from '@farebox/sdk/node'",
      '',
      'const { client } = await openBuyer()',
      `const { result, cost } = await client.call(${id}n, ${JSON.stringify(name)}, ${json})`,
      'await client.close()',
    ].join('\n'),
    x402: [
      "import { ExactEvmScheme } from '@x402/evm/exact/client'",
      "import { wrapFetchWithPaymentFromConfig } from '@x402/fetch'",
      "import { privateKeyToAccount } from 'viem/accounts'",
      '',
      `const network = '${network}'`,
      `const asset = '${contracts.usdc}'`,
      'const client = new ExactEvmScheme(privateKeyToAccount(process.env.PRIVATE_KEY))',
      'const paidFetch = wrapFetchWithPaymentFromConfig(fetch, {',
      '  schemes: [{ network, client }],',
      `  spendControls: { allowedAssets: [{ network, asset, maxAmountPerPayment: '${price}' }] },`,
      '})',
      `const response = await paidFetch(${JSON.stringify(URL.canParse(endpoint) ? X402.url(endpoint, name) : endpoint)}, {`,
      "  method: 'POST',",
      `  body: JSON.stringify(${json}),`,
      '})',
      'console.log(await response.json())',
    ].join('\n'),
    curl: [
      curl(endpoint, { method: 'tools/list' }),
      curl(endpoint, { method: 'tools/call', params: { name, arguments: args } }),
    ].join('\n\n'),
  }
}
