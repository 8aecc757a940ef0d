import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['**/*.test.ts'],
    exclude: ['**/node_modules/**', 'dist/**', '.next*/**', 'e2e/**'],
    globalSetup: ['test/database-setup.ts'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
