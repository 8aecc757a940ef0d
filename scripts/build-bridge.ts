import { fileURLToPath } from 'node:url'
import { build, type Plugin } from 'esbuild'

const root = fileURLToPath(new URL('..', import.meta.url))

/** One file can hold no native addon. A buyer only signs, which plain JavaScript does quickly enough. */
const portableCrypto: Plugin = {
  name: 'portable-crypto',
  setup(bundler) {
    bundler.onLoad({ filter: /system[\\/]native-crypto\.ts$/ }, () => ({
      contents:
        "import { portable } from '../protocol/Crypto.ts'; export const loadNativeCrypto = async () => portable",
    }))
  },
}

/** Builds the bridge and the buyer's commands into one file that needs nothing but Node. */
export async function buildBridge(outfile: string): Promise<void> {
  await build({
    absWorkingDir: root,
    entryPoints: ['cli/single-file.ts'],
    outfile,
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    format: 'esm',
    mainFields: ['module', 'main'],
    minify: true,
    legalComments: 'eof',
    // The CommonJS packages inside it require Node's own modules.
    banner: {
      js: "#!/usr/bin/env node\nimport{createRequire as __require}from'node:module';const require=__require(import.meta.url);",
    },
    plugins: [portableCrypto],
    logLevel: 'error',
  })
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildBridge('dist/bridge/farebox.mjs')
