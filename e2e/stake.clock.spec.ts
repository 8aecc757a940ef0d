import * as Token from '../sdk/chain/Token.ts'
import { person } from '../test/chain.ts'
import { approve, enterAmount, figure, reveal, signIn } from './actions.ts'
import { expect, test } from './fixtures.ts'
import { expectUsable } from './page-checks.ts'

const day = 86_400

test('a delegator stakes, earns a tenth of a settlement, claims, unbonds and withdraws', async ({
  page,
  stack,
  wallet,
  sell,
}) => {
  const node = await sell({ price: 10_000_000n })
  await stack.fund(wallet.address)
  await page.goto(`/operators/${node.owner.address}`)
  await signIn(page)
  await page.getByRole('button', { name: 'Delegate' }).click()
  await enterAmount(page, '40')
  await approve(page, 'Delegate')
  await expect(figure(page, 'Delegated')).toHaveText('$40.00')
  await page.getByRole('link', { name: 'Stake', exact: true }).click()
  await expect(figure(page, 'Warming up')).toHaveText('$40.00')

  await stack.travel(2 * day)
  const buyer = await stack.buyer()
  const session = await stack.session({ buyer, service: node.service, deposit: 10_000_000n })
  await node.call('echo', { text: 'paid' }, await stack.voucher(buyer, session.id, 10_000_000n))
  expect(await node.settle(session.id)).toMatchObject({ status: 200 })
  await page.reload()
  await expect(figure(page, 'Earning')).toHaveText('$40.00')
  await expectUsable(page)
  await page.getByRole('button', { name: 'Claim $1.00' }).click()
  await approve(page, 'Claim')

  await page.getByRole('button', { name: 'Unbond' }).click()
  await page.getByLabel('Amount').fill('41')
  await expect(page.getByText('There is only $40.00.')).toBeVisible()
  await enterAmount(page, '40')
  await approve(page, 'Unbond')
  await expect(page.getByText('What is unbonding can be withdrawn')).toBeVisible()
  await stack.travel(day)
  await page.reload()
  await page.getByRole('button', { name: 'Withdraw $40.00' }).click()
  await approve(page, 'Withdraw')
  await expect(page.getByText('You have staked nothing')).toBeVisible()
  expect(await Token.balance(stack, wallet.address)).toBe(101_000_000n)
})

test("a dead node's deposit is shown as locked, and once it expires is reclaimed by its buyer or refunded by its seller", async ({
  page,
  stack,
  wallet,
}) => {
  await stack.fund(wallet.address)
  const service = await stack.service({ owner: await stack.buyer(), hotKey: person() })
  const [other, owner] = [await stack.buyer({ usdc: 2_000_000n }), person(wallet.key)]
  await stack.session({
    buyer: other,
    service: await stack.service({ owner, hotKey: person() }),
    deposit: 2_000_000n,
  })
  const held = await Token.balance(stack, wallet.address)
  await stack.session({ buyer: person(wallet.key), service, deposit: 3_000_000n })
  await page.goto('/budgets')
  await signIn(page)
  const confirm = page.getByRole('button', { name: 'Close the session' })
  await reveal(page.getByRole('button', { name: 'Close', exact: true }), confirm)
  await confirm.click()
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText(/\$3\.00 stays locked.*reclaim it/)

  await stack.travel(day)
  await page.reload()
  await page.getByRole('button', { name: 'Reclaim' }).click()
  await approve(page, 'Reclaim')
  await expect(page.getByText('No deposit is locked')).toBeVisible()
  expect(await Token.balance(stack, wallet.address)).toBe(held)

  await page.getByRole('link', { name: 'Operate' }).click()
  await page.getByRole('button', { name: 'Refund' }).click()
  await approve(page, 'Refund')
  await expect(page.getByText('No session is open')).toBeVisible()
  expect(await Token.balance(stack, other.address)).toBe(2_000_000n)
})
