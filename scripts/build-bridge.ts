import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build, type Plugin } from 'esbuild'
import { forNode } from './bundling.ts'

const root = fileURLToPath(new URL('..', import.meta.url))

const inlineCrypto: Plugin = {
  name: 'inline-crypto',
  setup(bundler) {
    const path = join(root, 'sdk/system/single-file-crypto.ts')
    bundler.onResolve({ filter: /\/native-crypto\.ts$/ }, () => ({ path }))
    // The package reads its WebAssembly from a file beside itself.
    bundler.onLoad({ filter: /tiny-secp256k1[\\/]lib[\\/]wasm_loader\.js$/ }, () => ({
      contents: `
        import binary from './secp256k1.wasm'
        import * as rand from './rand.js'
        export default new WebAssembly.Instance(new WebAssembly.Module(binary), { './rand.js': rand }).exports`,
    }))
  },
}

/** Builds the bridge and the buyer's commands into one file that needs nothing but Node. */
export async function buildBridge(outfile: string): Promise<void> {
  const options = forNode(inlineCrypto)
  await build({
    ...options,
    absWorkingDir: root,
    entryPoints: ['cli/single-file.ts'],
    outfile,
    minifyIdentifiers: true,
    banner: { js: `#!/usr/bin/env node\n${options.banner?.js}` },
    loader: { '.wasm': 'binary' },
    logLevel: 'error',
  })
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildBridge('dist/bridge/farebox.mjs')
