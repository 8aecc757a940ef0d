import { defineConfig } from 'vitest/config'

// These install from the registry, so `npm test` leaves them to `npm run test:install`.
export default defineConfig({
  test: {
    include: ['packaging/*.test.ts'],
    setupFiles: ['test/end-children.ts'],
    reporters: 'verbose',
    maxWorkers: 2,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
})
