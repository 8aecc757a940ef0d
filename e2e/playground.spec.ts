import type { Page } from '@playwright/test'
import * as Ratings from '../sdk/chain/Ratings.ts'
import * as Sessions from '../sdk/chain/Sessions.ts'
import * as Token from '../sdk/chain/Token.ts'
import { chooseWallet, figure, signIn } from './actions.ts'
import { expect, test } from './fixtures.ts'
import { expectUsable } from './page-checks.ts'

const answer = (page: Page) => page.getByRole('region', { name: 'The answer' })
const session = (page: Page) => page.getByRole('region', { name: 'Your session' })
const deposit = (page: Page) => page.getByRole('dialog').getByRole('button', { name: /^Deposit/ })

async function call(page: Page, text: string) {
  await page.getByRole('textbox', { name: 'text' }).fill(text)
  await page.getByRole('button', { name: /^Call for/ }).click()
}

test('a newcomer pays for a call with the demo wallet, settles and rates', async ({ page, stack }) => {
  await page.goto('/services/1')
  await signIn(page, 'Demo wallet')
  await call(page, 'four words right here')
  await expect(figure(page.getByRole('dialog'), 'Deposit')).toHaveText('$10.00')
  await deposit(page).click()

  await expect(answer(page).getByRole('tabpanel')).toHaveText('4')
  await expect(answer(page)).toContainText('Paid $1.00')
  await page.getByRole('tab', { name: 'Voucher' }).click()
  await expect(figure(answer(page), 'Running total')).toHaveText('$1.00')
  const id = BigInt(await figure(answer(page), 'Session').innerText())
  await page.getByRole('tab', { name: 'Exchange' }).click()
  await expect(answer(page).getByRole('listitem')).toContainText([
    'wordcount',
    '"code": 402',
    '"cumulativeAmount": "1000000"',
    '"text": "4"',
  ])
  await expectUsable(page)

  await page.getByRole('button', { name: 'Settle' }).click()
  for (const [payee, amount] of Object.entries({
    Operator: '$0.95',
    Marketplace: '$0.05',
    'Back to you': '$9.00',
  })) {
    await expect(figure(session(page), payee)).toHaveText(amount)
  }
  expect(await Sessions.get(stack, id)).toMatchObject({ status: 'settled', spent: 1_000_000n })

  await page.getByRole('slider').fill('85')
  await page.getByRole('button', { name: 'Rate 85' }).click()
  await page.getByRole('dialog').getByRole('button', { name: 'Rate' }).click()
  await expect(session(page)).toContainText('You rated it 85')
  expect(await Ratings.isRated(stack, id)).toBe(true)
  await expect(
    page.getByRole('region', { name: 'Recent settlements' }).getByRole('row').nth(1),
  ).toContainText('$1.0085')
})

test('one approval with no ETH pays for many calls, through a reload, and a failed call is free', async ({
  page,
  stack,
  wallet,
}) => {
  await stack.mint(wallet.address, 100_000_000n)
  await page.goto('/services/3')
  await signIn(page)
  wallet.prompts.length = 0
  async function query(query: string) {
    await page.getByRole('textbox', { name: /^json/ }).fill('{"a": [7, 8]}')
    await page.getByRole('textbox', { name: /^query/ }).fill(query)
    await page.getByRole('button', { name: /^Call for/ }).click()
  }
  await query('')
  await expect(page.getByText('This is required.')).toBeVisible()
  await query('a[0]')
  await deposit(page).click()
  await expect(answer(page).getByRole('tabpanel')).toHaveText('7')

  await page.reload()
  await expect(session(page)).toContainText('1 paid call')
  await query('a[')
  await expect(answer(page).getByRole('alert')).toContainText('nothing was charged')
  await query('a[1]')
  await expect(answer(page).getByRole('tabpanel')).toHaveText('8')
  expect(wallet.prompts).toEqual(['eth_signTypedData_v4'])

  await page.getByRole('link', { name: 'Catalogue' }).click()
  await expect
    .poll(() => Token.balance(stack, wallet.address), { message: 'leaving the page settles' })
    .toBe(100_000_000n - 400n)
})

test('the wrong network, too little money, a declined signature and a dead node each say what to do', async ({
  page,
  stack,
  wallet,
  sell,
}) => {
  const node = await sell()
  const alert = page.getByRole('dialog').getByRole('alert')
  await page.goto(`/services/${node.service.id}`)
  wallet.declining = true
  await chooseWallet(page)
  await expect(alert).toContainText('You declined in your wallet')
  wallet.declining = false
  await signIn(page)

  await call(page, 'one')
  await expect(answer(page).getByRole('alert')).toContainText(/Not enough USDC.*Add USDC to your wallet/)
  await page.getByRole('button', { name: 'Get test money' }).click()
  await expect(page.getByText('It is in your wallet.')).toBeVisible()
  const funded = await Token.balance(stack, wallet.address)

  await call(page, 'one')
  Object.assign(wallet, { chainId: 1, declining: true })
  await deposit(page).click()
  await expect(alert).toContainText('Switch your wallet to Farebox local chain')
  wallet.chainId = stack.deployment.chainId
  await page.getByRole('button', { name: 'Try again' }).click()
  await expect(alert).toContainText(/You declined in your wallet.*moved no money/)
  await expectUsable(page)
  await page.getByRole('button', { name: 'Cancel' }).click()
  await expect(answer(page)).toContainText('The result appears here')

  await node.pause()
  await call(page, 'one')
  await expect(answer(page).getByRole('alert')).toContainText(
    /node is not answering.*Nothing was charged. Try again later/,
  )
  expect(await Token.balance(stack, wallet.address)).toBe(funded)

  await node.restart()
  Object.assign(wallet, { chainId: 1, declining: false })
  await call(page, 'one two')
  await deposit(page).click()
  await expect(answer(page).getByRole('tabpanel')).toHaveText('2')
  expect(wallet.chainId).toBe(stack.deployment.chainId)
})

test('a price that rose after the page loaded is not paid, and the change is listed', async ({
  page,
  stack,
  wallet,
  sell,
}) => {
  const { service, owner, hotKey } = await sell()
  await stack.fund(wallet.address)
  await page.goto(`/services/${service.id}`)
  await signIn(page)
  await stack.service({ ...service, owner, hotKey, pricePerCall: 5_000_000n })
  await call(page, 'one')
  await expect(answer(page).getByRole('alert')).toContainText('The price has gone up')
  await expect(async () => {
    await page.reload()
    await expect(page.getByText('The price changed from $0.001 to $5.00')).toBeVisible({ timeout: 500 })
  }).toPass()
})

test('a wallet whose EIP-7702 code has no ERC-1271 deposits on its own gas', async ({
  page,
  stack,
  wallet,
}) => {
  await stack.fund(wallet.address)
  const bytecode = `0xef0100${stack.deployment.contracts.reputation.slice(2)}` as const
  await page.goto('/services/1')
  await signIn(page)
  await stack.test.setCode({ address: wallet.address, bytecode })
  await call(page, 'three words here')
  await deposit(page).click()
  await expect(answer(page).getByRole('tabpanel')).toHaveText('3')
})
