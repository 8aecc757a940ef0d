import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['**/*.test.ts'],
    exclude: ['**/node_modules/**', '**/dist/**', '.next*/**', 'e2e/**', 'packaging/**'],
    setupFiles: ['test/end-children.ts'],
    globalSetup: ['test/database-setup.ts'],
    // By default a core is left idle, and these tests mostly wait for a chain or a database.
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
