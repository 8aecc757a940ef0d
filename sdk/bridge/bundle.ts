import { strToU8, zipSync } from 'fflate'
import sdk from '../package.json' with { type: 'json' }
import { fixedTools } from './fixed-tools.ts'

/** The single-file bridge as an `.mcpb` bundle for Claude Desktop, which pairs with this market when first used. */
export function packBundle(script: Uint8Array, market: string): Uint8Array {
  const { origin, host } = new URL(market)
  const manifest = {
    manifest_version: '0.3',
    name: 'farebox',
    display_name: 'Farebox',
    version: sdk.version,
    description: `Finds tools on ${host} and pays for them by the call, from a budget that you approve.`,
    author: { name: 'Farebox' },
    homepage: origin,
    license: sdk.license,
    server: {
      type: 'node',
      entry_point: 'farebox.mjs',
      // biome-ignore lint/suspicious/noTemplateCurlyInString: the host fills this in with the bundle's folder.
      mcp_config: { command: 'node', args: ['${__dirname}/farebox.mjs', 'mcp', '--market', origin] },
    },
    tools: fixedTools.map(({ name, description }) => ({ name, description })),
    tools_generated: true,
    compatibility: { runtimes: { node: sdk.engines.node } },
  }
  return zipSync({ 'manifest.json': strToU8(JSON.stringify(manifest, null, 2)), 'farebox.mjs': script })
}
