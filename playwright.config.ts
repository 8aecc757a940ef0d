import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { defineConfig } from '@playwright/test'

const chromium = process.env.PATH?.split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find(existsSync)

export default defineConfig({
  testDir: 'e2e',
  globalSetup: './e2e/stack-setup.ts',
  // The specs share one stack. Those that move its clock, which never goes back, run last.
  workers: 2,
  fullyParallel: true,
  projects: [
    { name: 'pages', testIgnore: '*.clock.spec.ts', teardown: 'clock' },
    { name: 'clock', testMatch: '*.clock.spec.ts', workers: 1 },
  ],
  forbidOnly: true,
  timeout: 180_000,
  expect: { timeout: 45_000 },
  reporter: 'list',
  use: {
    actionTimeout: 45_000,
    viewport: { width: 1280, height: 900 },
    // With no GPU, emulating one and animating spinners would take most of the run's time.
    launchOptions: { executablePath: chromium, args: ['--disable-gpu', '--disable-software-rasterizer'] },
    contextOptions: { reducedMotion: 'reduce' },
    screenshot: 'only-on-failure',
  },
})
