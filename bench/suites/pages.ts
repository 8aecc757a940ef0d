import { gzipSync } from 'node:zlib'
import { chromium, type Page } from '@playwright/test'
import config from '../../playwright.config.ts'
import { runUp } from '../../test/stack.ts'
import { type Figure, median, type Suite } from '../report.ts'

const pages = [
  { path: '/', name: 'Catalogue', shows: 'wordcount', target: { atMost: 200 } },
  { path: '/services/1', name: 'Service page', shows: 'Playground' },
  { path: '/connect', name: 'Connect page', shows: 'Download the bridge' },
]

/** Every script that a browser fetches until the network is quiet, as it went over the wire. */
async function scriptBytes(page: Page, url: string): Promise<number> {
  const sizes: Promise<number>[] = []
  page.on('requestfinished', (request) => {
    if (request.resourceType() === 'script')
      sizes.push(request.sizes().then(({ responseBodySize }) => responseBodySize))
  })
  await page.goto(url, { waitUntil: 'networkidle' })
  if (sizes.length === 0) throw new Error(`${url} loaded no script.`)
  return (await Promise.all(sizes)).reduce((sum, size) => sum + size)
}

async function render(url: string, shows: string): Promise<{ html: string; milliseconds: number }> {
  const start = performance.now()
  const html = await (await fetch(url)).text()
  if (!html.includes(shows)) throw new Error(`${url} does not show "${shows}".`)
  return { html, milliseconds: performance.now() - start }
}

export const run: Suite = async () => {
  const browser = await chromium.launch(config.use?.launchOptions)
  const up = await runUp()
  try {
    const figures: Figure[] = []
    for (const { path, name, shows, target } of pages) {
      const url = up.file.web + path
      const script = await scriptBytes(await browser.newPage(), url)
      const times: number[] = []
      for (let round = 0; round < 60; round++) times.push((await render(url, shows)).milliseconds)
      figures.push(
        { name: `${name}: compressed script, signed out`, value: script / 1000, unit: 'kB', target },
        {
          name: `${name}: compressed HTML`,
          value: gzipSync((await render(url, shows)).html).length / 1000,
          unit: 'kB',
        },
        { name: `${name}: rendered by the server, p50`, value: median(times.slice(20)), unit: 'ms' },
      )
    }
    return figures
  } finally {
    await Promise.all([browser.close(), up.stop()])
  }
}
