// Bundles the command line into dist/cli. One file a library loads several times faster than its hundreds.
import { rm } from 'node:fs/promises'
import { build } from 'esbuild'
import { forNode } from './bundling.ts'

await rm('dist/cli', { recursive: true, force: true })
await build({
  ...forNode(),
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
  splitting: true,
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
})
