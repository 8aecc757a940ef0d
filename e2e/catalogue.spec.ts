import { person } from '../test/chain.ts'
import { figure, reveal } from './actions.ts'
import { expect, test } from './fixtures.ts'
import { expectUsable } from './page-checks.ts'

test.describe('with no script', () => {
  test.use({ javaScriptEnabled: false })

  test('the catalogue shows services with their tools, and its search works', async ({ page }) => {
    await page.goto('/')
    const demo = page.getByRole('listitem').filter({ hasText: 'Demo tools' })
    for (const text of ['wordcount', 'echo', '$1.00', 'Live']) await expect(demo).toContainText(text)
    await page.getByRole('searchbox').fill('markdown')
    await page.keyboard.press('Enter')
    await expect(page.getByRole('heading', { level: 3 })).toHaveText(['Markdown converter'])
  })
})

test('search forgives a typo, and filters live in the URL', async ({ page }) => {
  const names = page.getByRole('heading', { level: 3 })
  await page.goto('/', { waitUntil: 'networkidle' })
  await expectUsable(page)
  await page.getByRole('searchbox').fill('mrakdown')
  await expect(names).toHaveText(['Markdown converter'])
  await expect(page.getByRole('status')).toContainText('for “markdown”')

  await page.getByRole('combobox', { name: 'Price' }).selectOption('Free')
  await expect(page.getByText('No service matches')).toBeVisible()
  await expect(page).toHaveURL('/?q=mrakdown&maxPrice=0')
  await page.goBack()
  await expect(names).toHaveText(['Markdown converter'])

  await page.goto('/?maxPrice=$0.0003&sort=price&live=1&minRating=lots')
  await expect(names).toContainText(['Time zones and schedules', 'JSON and YAML', 'Text diff'])
  await expect(names.filter({ hasText: 'Markdown converter' })).toHaveCount(0)
  await expect(page.getByText("The link's minRating made no sense")).toBeVisible()
})

test('a long list is paged, and says which services are down and why', async ({ page, stack }) => {
  const [owner, hotKey] = [await stack.buyer(), person()]
  const category = `paged-${owner.address.slice(2, 8)}`
  for (let n = 0; n < 25; n++)
    await stack.service({ owner, hotKey, category, endpoint: `${stack.file.node.url}/absent/${n}` })

  await expect(async () => {
    await page.goto(`/?category=${category}`)
    await expect(page.getByText('Page 1 of 2')).toBeVisible({ timeout: 500 })
  }).toPass()
  await page.getByRole('link', { name: 'Next' }).click()
  await expect(page.getByRole('heading', { level: 3 })).toHaveCount(1)
  await page.getByRole('heading', { level: 3 }).getByRole('link').click()
  await expect(page.getByText('This service is not offered to agents')).toBeVisible()
})

test('the keyboard leads from the catalogue to a service and its operator', async ({ page }) => {
  await page.goto('/?q=diff')
  await page.keyboard.press('Tab')
  await expect(page.getByRole('link', { name: 'Skip to the content' })).toBeFocused()
  await page.getByRole('link', { name: 'Text diff' }).press('Enter')

  await expect(figure(page, 'Price')).toHaveText('$0.0003')
  await expect(page.getByRole('group').filter({ hasText: 'diff_text' }).first()).toContainText(
    'string required',
  )
  const uptime = page.getByRole('figure', { name: 'Uptime' })
  await uptime.scrollIntoViewIfNeeded()
  await expect(uptime).toContainText('100%')
  await page.getByRole('tab', { name: 'Bridge' }).press('End')
  await expect(page.getByRole('tabpanel', { name: 'curl' })).toContainText('/s/4/mcp')
  await expectUsable(page)

  await page.getByRole('link', { name: 'Farebox demo operator' }).press('Enter')
  await expect(page.getByRole('region', { name: 'Services' }).getByRole('row')).toHaveCount(7)
  await expectUsable(page)

  const signIn = page.getByRole('button', { name: 'Sign in' })
  await signIn.press('Enter')
  await expect(page.getByRole('button', { name: 'Demo wallet' })).toBeFocused()
  await expectUsable(page)
  await page.keyboard.press('Escape')
  await expect(signIn).toBeFocused()
})

test('an unknown service or operator is a 404, and the chosen theme lasts', async ({ page, request }) => {
  for (const path of [
    '/services/01',
    `/services/${2n ** 200n}`,
    '/operators/nobody',
    `/operators/${person().address}`,
  ]) {
    expect((await request.get(path)).status(), path).toBe(404)
  }
  await page.goto('/services/999999')
  await expect(page.getByRole('heading', { name: 'Not found' })).toBeVisible()
  await reveal(
    page.getByRole('button', { name: 'Switch between light and dark' }),
    page.locator('html[data-theme=dark]'),
  )
  await page.reload()
  await expect(page.locator('body')).toHaveCSS('background-color', 'rgb(11, 12, 15)')
})
