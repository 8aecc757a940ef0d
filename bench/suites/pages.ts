import assert from 'node:assert/strict'
import { readFile } from 'node:fs/promises'
import { chromium, type Page, type Request } from '@playwright/test'
import pMap from 'p-map'
import config from '../../playwright.config.ts'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import { person } from '../../test/chain.ts'
import { runUp } from '../../test/stack.ts'
import type { Figure, Suite } from '../report.ts'

/** These check signatures or an agent's whole file as a person works. Every other page has the target. */
const editors = ['/delegations/new', '/delegations/[id]', '/agents/new', '/agents/[id]/edit']

async function builtPages(): Promise<string[]> {
  const manifest = await readFile(
    new URL('../../.next/app-path-routes-manifest.json', import.meta.url),
    'utf8',
  )
  return Object.entries<string>(JSON.parse(manifest))
    .flatMap(([entry, route]) => (entry.endsWith('/page') && !route.startsWith('/_') ? route : []))
    .sort()
}

/** Runs in the page. A cached script has the size that it came with. */
function scriptSizes(): number[] {
  const entries = performance.getEntriesByType('resource') as PerformanceResourceTiming[]
  const scripts = entries.filter(({ name }) => new URL(name).pathname.endsWith('.js'))
  return [...new Map(scripts.map(({ name, encodedBodySize }) => [name, encodedBodySize])).values()]
}

/** The compressed size, in kB, of every script that the page has asked for once it is hydrated and idle. */
async function weigh(page: Page, asked: Request[]): Promise<number> {
  await page.locator('next-route-announcer').waitFor({ state: 'attached' })
  await page.locator('[aria-label=Loading]').first().waitFor({ state: 'detached' })
  do {
    await Promise.all(asked.splice(0).map(async (request) => (await request.response())?.finished()))
    await page.evaluate(() => new Promise((resolve) => requestIdleCallback(resolve)))
  } while (asked.length > 0)
  const sizes = await page.evaluate(scriptSizes)
  assert(sizes.length > 0 && !sizes.includes(0), `A script of ${page.url()} has no size.`)
  return sizes.reduce((sum, size) => sum + size) / 1000
}

/** The script that a visitor's browser loads for each page of the build. */
export const run: Suite = async () => {
  const [up, browser] = await Promise.all([runUp(), chromium.launch(config.use?.launchOptions)])
  const operator = person(DevKeys.key(up.file, 'operator')).address
  const samples: Record<string, string> = {
    '/operators/[address]': `/operators/${operator}`,
    '/delegations/[id]': `/delegations/${'0'.repeat(64)}`,
    '/connect?key': `/connect?key=${operator}`,
  }

  const page = await browser.newPage({ viewport: config.use?.viewport })
  const asked: Request[] = []
  page.on('request', (request) => request.resourceType() === 'script' && asked.push(request))

  async function visit(route: string): Promise<Figure[]> {
    const response = await page.goto(up.file.web + (samples[route] ?? route.replace(/\[.*?\]/g, '1')))
    assert.equal(response?.status(), 200, `${route} needs a sample address.`)
    const target = editors.includes(route) ? undefined : { atMost: 200 }
    const figures: Figure[] = [
      { name: `Compressed script of ${route}`, value: await weigh(page, asked), unit: 'kB', target },
    ]
    if (route === '/services/[id]') {
      const chart = page.getByRole('figure', { name: 'Uptime' })
      await chart.scrollIntoViewIfNeeded()
      await chart.getByText('100%').waitFor()
      figures.push({ name: '  once scrolled to its charts', value: await weigh(page, asked), unit: 'kB' })
    }
    return figures
  }

  try {
    return (await pMap([...(await builtPages()), '/connect?key'].sort(), visit, { concurrency: 1 })).flat()
  } finally {
    await Promise.all([browser.close(), up.stop()])
  }
}
