// Bundles the command line into dist/cli. One file a library loads several times faster than its hundreds.
import { rm } from 'node:fs/promises'
import { build } from 'esbuild'

await rm('dist/cli', { recursive: true, force: true })
await build({
  // Those that run as processes of their own are found by `programAt`.
  entryPoints: [
    'cli/main.ts',
    // `farebox/node`. It shares this build's chunks, so a tool module's `ToolError` is the node's own.
    'node-runtime/index.ts',
    'cli/stack/node-main.ts',
    'cli/stack/relay-main.ts',
    'node-runtime/packs/pack-worker.ts',
    'server/hosting/host/inspector.ts',
    'node-runtime/chain/recovery-worker.ts',
  ],
  entryNames: '[name]',
  outdir: 'dist/cli',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // Some CommonJS builds load their parts in ways that a bundler can't follow.
  mainFields: ['module', 'main'],
  // These find native code, WebAssembly or scripts beside their own files.
  external: [
    '@prisma/client',
    'lmdb',
    'secp256k1',
    'tiny-secp256k1',
    'workerpool',
    'pino',
    'pg',
    'graphile-worker',
    'open',
  ],
  // Bundled CommonJS libraries still require Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
})
