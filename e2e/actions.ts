import { expect, type Locator, type Page } from '@playwright/test'

export const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true })
export const field = (page: Page, name: string) => page.getByLabel(name, { exact: true })
export const alert = (page: Page) => page.getByRole('main').or(page.getByRole('dialog')).getByRole('alert')
export const timeline = (page: Page) => page.getByRole('list', { name: 'Timeline' }).locator('> li')
export const upload = (name: string, text: string) => ({
  name,
  mimeType: 'text/plain',
  buffer: Buffer.from(text),
})

/** A server-rendered control does nothing until its script has loaded, so this repeats a click until `shown` shows. */
export async function reveal(control: Locator, shown: Locator): Promise<void> {
  await expect(async () => {
    if (!(await shown.isVisible())) await control.click({ timeout: 2000 })
    await expect(shown).toBeVisible({ timeout: 2000 })
  }).toPass()
}

export async function chooseWallet(page: Page, name = 'Test wallet'): Promise<void> {
  const choice = page.getByRole('dialog').getByRole('button', { name })
  await reveal(page.getByRole('banner').getByRole('button', { name: 'Sign in' }), choice)
  await choice.click()
}

/** Signs in on the page that is open. */
export async function signIn(page: Page, name?: string): Promise<void> {
  await chooseWallet(page, name)
  await expect(page.getByRole('button', { name: 'Your wallet' })).toBeVisible()
}

/** Agrees to the plan in the open dialog, and closes it once it is done. */
export async function approve(page: Page, confirm: string): Promise<void> {
  const dialog = page.getByRole('dialog')
  await dialog.getByRole('button', { name: confirm, exact: true }).click()
  await expect(dialog.getByRole('button', { name: 'Done' }).or(dialog.getByRole('alert'))).toHaveText('Done')
  await dialog.getByRole('button', { name: 'Done' }).click()
}

/** Answers the open dialog's question for an amount. */
export async function enterAmount(page: Page, amount: string): Promise<void> {
  await page.getByRole('dialog').getByLabel('Amount').fill(amount)
  await page.getByRole('dialog').getByRole('button', { name: 'Review' }).click()
}

/** The value beside a label, in a list of facts, figures or shares. */
export function figure(scope: Locator | Page, label: string): Locator {
  return scope.locator(`dt:text-is(${JSON.stringify(label)}) + dd`)
}
