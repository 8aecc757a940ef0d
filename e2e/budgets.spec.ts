import { readFile } from 'node:fs/promises'
import { strFromU8, unzipSync } from 'fflate'
import Papa from 'papaparse'
import * as Budgets from '../sdk/chain/Budgets.ts'
import * as Token from '../sdk/chain/Token.ts'
import * as Pairing from '../sdk/protocol/Pairing.ts'
import { person } from '../test/chain.ts'
import { approve, enterAmount, figure, signIn } from './actions.ts'
import { downloadBridge } from './bridge.ts'
import { expect, test } from './fixtures.ts'
import { expectUsable } from './page-checks.ts'

test('an owner pairs the downloaded bridge, watches it spend, tops it up and revokes it', async ({
  page,
  request,
  stack,
  wallet,
}) => {
  await stack.mint(wallet.address, 100_000_000n)
  await page.goto('/connect')
  await expectUsable(page)
  const bridge = await downloadBridge(request)
  const bundle = unzipSync(await (await request.get('/connect/farebox.mcpb')).body())
  expect(strFromU8(bundle['manifest.json'])).toContain(stack.file.web)

  const { link, approved } = await bridge.connect('20')
  await page.goto(link)
  await signIn(page)
  await expect(page.getByLabel('Budget', { exact: true })).toHaveValue('20')
  await page.getByLabel('Name').fill('=1+1')
  await page.getByLabel('Top price').fill('1,000')
  await expect(page.getByText('the comma is ambiguous')).toBeVisible()
  await page.getByLabel('Top price').fill(' $1,50 ')
  await page.getByLabel('Only certain services').check()
  await page.getByLabel('Find services').fill('wordcount demo')
  await page.getByRole('checkbox', { name: 'Demo tools' }).check()
  await expectUsable(page)
  await page.getByRole('button', { name: 'Review' }).click()
  await expect(figure(page.getByRole('dialog'), 'Services')).toHaveText('Only Demo tools')
  await approve(page, 'Approve the budget')
  expect((await approved).stdout).toContain('approved $20.00, at most $20.00 a day and $1.50 a call')

  const spend = () => bridge.run('call', '--service', '1', '--', 'wordcount', '{"text":"a b c"}')
  expect((await spend()).stdout.trim()).toBe('3')
  await page.getByRole('link', { name: 'All budgets' }).click()
  const key = page.getByRole('article', { name: '=1+1' })
  await expect(figure(key, 'Locked')).toHaveText('$5.00')
  await page.getByRole('button', { name: 'Close', exact: true }).click()
  await approve(page, 'Close the session')
  await expect(figure(key, 'Spent')).toHaveText('$1.00')
  await expect(figure(key, 'Free')).toHaveText('$19.00')
  await expect(page.getByRole('region', { name: 'Spending by service' })).toContainText('Demo tools1$1.00')
  await expectUsable(page)

  const download = page.waitForEvent('download')
  await page.getByRole('link', { name: 'Export CSV' }).click()
  const csv = Papa.parse(await readFile(await (await download).path(), 'utf8'), {
    header: true,
    skipEmptyLines: true,
  })
  expect(csv.data).toMatchObject([{ service: 'Demo tools', key_name: "'=1+1", spent_usd: '1' }])
  expect((await request.get('/budgets/sessions.csv')).status()).toBe(401)

  await key.getByRole('button', { name: 'Top up' }).click()
  await enterAmount(page, '5')
  await approve(page, 'Top up')
  await expect(figure(key, 'Free')).toHaveText('$24.00')

  await spend()
  await key.getByRole('button', { name: 'Revoke' }).click()
  await approve(page, 'Revoke')
  await expect(key).toContainText('Revoked')
  await expect(spend()).rejects.toThrow('revoked')

  await page.getByRole('button', { name: 'Withdraw' }).click()
  await enterAmount(page, '23')
  await approve(page, 'Withdraw')
  expect(await Token.balance(stack, wallet.address)).toBe(98_000_000n)
  expect(wallet.prompts).not.toContain('eth_sendTransaction')
})

test("with no facilitator the owner's own gas does it all, and a slow transaction is sent once", async ({
  page,
  stack,
  wallet,
}) => {
  await stack.fund(wallet.address)
  await page.route('/api/facilitator/**', (route) =>
    route.fulfill({ status: 429, json: { refused: 'No more gas today.' } }),
  )
  const key = person().address
  const account = await Budgets.accountOf(stack, wallet.address)
  await page.goto(Pairing.toLink(stack.file.web, { key, budget: 500_000_000n }))
  await signIn(page)
  await page.getByRole('button', { name: 'Review' }).click()
  await page.getByRole('button', { name: 'Approve the budget' }).click()
  await expect(page.getByRole('dialog')).toContainText('This takes $500.00 and your wallet holds $100.00')
  await page.getByRole('button', { name: 'Cancel' }).click()

  await page.getByLabel('Budget', { exact: true }).fill('5')
  await page.getByRole('button', { name: 'Review' }).click()
  await stack.test.setAutomine(false)
  try {
    await page.getByRole('button', { name: 'Approve the budget' }).click()
    await expect(page.getByRole('dialog')).toContainText('Pending on the chain')
    await page.keyboard.press('Escape')
    await expect(page.getByRole('button', { name: 'Approve the budget' })).toBeDisabled()
  } finally {
    await stack.test.setAutomine(true)
    await stack.test.mine({ blocks: 1 })
  }
  await page.getByRole('button', { name: 'Done' }).click()
  expect(wallet.prompts.filter((method) => method === 'eth_sendTransaction')).toHaveLength(1)

  await page.goto(Pairing.toLink(stack.file.web, { key, budget: 8_000_000n, dailyCap: 2_000_000n }))
  await expect(page.getByText('The link suggests other limits')).toBeVisible()
  await page.getByRole('button', { name: 'Review' }).click()
  await approve(page, 'Save')
  expect(await Budgets.get(stack, account, key)).toMatchObject({
    balance: 8_000_000n,
    limits: { budget: 8_000_000n, dailyCap: 2_000_000n },
  })

  await page.getByRole('link', { name: 'All budgets' }).click()
  await page.getByRole('button', { name: 'Add funds' }).click()
  await enterAmount(page, '1')
  await approve(page, 'Add funds')
  await page.getByRole('button', { name: 'Edit' }).click()
  await page.getByLabel('Budget', { exact: true }).fill('3')
  await page.getByLabel('Expires').selectOption('Never')
  await page.getByRole('button', { name: 'Review' }).click()
  await expect(figure(page.getByRole('dialog'), 'Expires')).toHaveText('never')
  await approve(page, 'Save')
  await page.getByRole('button', { name: 'Revoke' }).click()
  await approve(page, 'Revoke')
  expect(await Budgets.get(stack, account, key)).toMatchObject({
    revoked: true,
    balance: 9_000_000n,
    free: 3_000_000n,
    limits: { expiresAt: Budgets.never },
  })

  await page.getByRole('button', { name: 'Your wallet' }).click()
  await expect(figure(page.getByRole('dialog'), 'USDC')).toHaveText('$91.00')
  await page.getByRole('button', { name: 'Sign out' }).click()
  await expect(page.getByText('Sign in to see your budgets')).toBeVisible()
  await page.goto('/connect?key=0x123')
  await expect(page.getByText('missing or damaged key')).toBeVisible()
})
