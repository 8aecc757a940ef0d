import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'
import { SlowFirst } from './test/sequencer.ts'

// Every test file loads its libraries afresh, and these are hundreds of modules each unless they are bundled.
const bundled = [
  'viem',
  'viem/account-abstraction',
  'viem/accounts',
  'viem/actions',
  'viem/siwe',
  'zod',
  '@modelcontextprotocol/client',
  '@modelcontextprotocol/client/stdio',
  '@modelcontextprotocol/server',
  '@modelcontextprotocol/server/stdio',
  '@x402/core/http',
  '@x402/core/schemas',
  '@x402/evm',
  'ai',
]

export default defineConfig({
  test: {
    include: ['**/*.test.ts'],
    exclude: ['**/node_modules/**', '**/dist/**', '.next*/**', 'e2e/**', 'packaging/**'],
    setupFiles: ['test/end-children.ts'],
    globalSetup: ['test/database-setup.ts'],
    deps: { optimizer: { ssr: { enabled: true, include: bundled } } },
    sequence: { sequencer: SlowFirst },
    // One more than the cores, as these tests often wait for a chain, a database or a timer.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
