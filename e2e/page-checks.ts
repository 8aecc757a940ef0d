import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { expect, type Page } from '@playwright/test'
import type * as Axe from 'axe-core'

declare const axe: typeof Axe

const source = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8')

/** Runs in the page. */
async function seriousFaults(runOnly?: string[]): Promise<string[]> {
  const { violations } = await axe.run({ resultTypes: ['violations'], ...(runOnly && { runOnly }) })
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`))
}

/** The page as it stands has nothing serious for axe, in light or dark, and fits a phone. */
export async function expectUsable(page: Page): Promise<void> {
  if (await page.evaluate(() => typeof axe === 'undefined')) await page.evaluate(source)
  const light = await page.evaluate(seriousFaults, undefined)
  await page.emulateMedia({ colorScheme: 'dark' })
  // Only colours differ between the themes.
  const dark = await page.evaluate(seriousFaults, ['color-contrast', 'link-in-text-block'])
  await page.emulateMedia({ colorScheme: 'light' })
  expect([...light, ...dark]).toEqual([])
  await expectFitsPhone(page)
}

export async function expectFitsPhone(page: Page): Promise<void> {
  const size = page.viewportSize()
  await page.setViewportSize({ width: 375, height: 700 })
  await expect
    .poll(() => page.evaluate(() => document.documentElement.scrollWidth), {
      message: 'the page fits a phone',
    })
    .toBe(375)
  if (size) await page.setViewportSize(size)
}
