import { readFile } from 'node:fs/promises'
import type { Page } from '@playwright/test'
import * as Budgets from '../sdk/chain/Budgets.ts'
import { abi } from '../sdk/chain/generated/Reputation.ts'
import * as Sessions from '../sdk/chain/Sessions.ts'
import * as Token from '../sdk/chain/Token.ts'
import * as Amount from '../sdk/protocol/Amount.ts'
import { serveModel } from '../test/model-server.ts'
import { approve, button, figure, reveal, signIn } from './actions.ts'
import { expect, test } from './fixtures.ts'
import { expectUsable } from './page-checks.ts'

const answer = (page: Page) =>
  page.locator('section', { has: page.getByRole('heading', { name: 'Answer' }) }).locator('pre')

async function createAndGrant(page: Page) {
  await button(page, 'Create agent').click()
  await reveal(button(page, 'Grant $5.00'), button(page, 'Review'))
  await button(page, 'Review').click()
  await approve(page, 'Approve the budget')
}

test('an agent built with no model finds a tool, asks, pays and rates, and the page agrees with the chain', async ({
  page,
  stack,
  wallet,
}) => {
  await stack.fund(wallet.address)
  await page.goto('/agents/new')
  await signIn(page)
  await expect(page.getByRole('radio', { name: /^Steps/ })).toBeChecked()
  await button(page, 'Create agent').click()
  await expect(page.getByLabel('Name', { exact: true })).toBeFocused()
  await page.getByLabel('Name', { exact: true }).fill('Table to YAML')

  const [first, second] = [1, 2].map((number) => page.getByRole('listitem', { name: `Step ${number}` }))
  await first.getByLabel('Search the marketplace').fill('csv json')
  await first.getByRole('button', { name: /^csv_to_json/ }).click()
  await expect(first.getByRole('textbox', { name: /^csv/ })).toHaveValue('{{input}}')
  await button(page, 'Add a step').click()
  await second.getByLabel('Tool', { exact: true }).selectOption('Found when it runs')
  await second.getByLabel('What the tool should do').fill('convert JSON to YAML')
  await expect(second.getByRole('radio', { name: /^json_to_yaml/ })).toBeChecked()
  await expect(second.getByRole('textbox', { name: /^json/ })).toHaveValue('{{step1}}')
  await page.getByLabel('Ask me above').fill('$0,0005')
  await expectUsable(page)
  await createAndGrant(page)

  await page.getByLabel('Input').fill('city\n<img src=x onerror=alert(1)>')
  await expectUsable(page)
  await button(page, 'Run').click()
  await expect(page.getByText('the agent must ask above $0.0005')).toBeVisible()
  await page.reload()
  await button(page, 'Approve $0.001').click()

  await expect(answer(page)).toHaveText('- city: <img src=x onerror=alert(1)>')
  await expect(page.getByRole('list', { name: 'Steps' }).getByRole('listitem')).toContainText([
    'Input',
    /csv_to_json.*\$0\.001/,
    /Search for “convert JSON to YAML”.*json_to_yaml/,
    /json_to_yaml.*\$0\.0002/,
  ])
  await expect(figure(page, 'Status')).toHaveText('Finished')
  const account = await Budgets.accountOf(stack, wallet.address)
  const outlay = Amount.format(5_000_000n - (await Token.balance(stack, account)))
  expect(outlay).toBe('$0.0012')
  for (const label of ['Spent', 'Total']) await expect(figure(page, label)).toHaveText(outlay)
  const rows = page.getByRole('region', { name: 'Bill' }).locator('tbody tr')
  await expect(rows).toHaveCount(2)
  for (const row of await rows.all()) {
    const [, id, , , score, returned, paid] = await row.getByRole('cell').allInnerTexts()
    const spent = Amount.parse(paid)
    const onChain = { client: account, status: 'settled', spent, deposit: spent + Amount.parse(returned) }
    expect(await Sessions.get(stack, BigInt(id))).toMatchObject(onChain)
    const filter = { abi, eventName: 'Rated', args: { sessionId: BigInt(id) }, fromBlock: 0n } as const
    expect(await stack.client.getContractEvents(filter)).toMatchObject([{ args: { score: Number(score) } }])
  }
  await expectUsable(page)

  await expect(async () => {
    await page.goto('/?q=csv+analyst')
    await expect(page.getByRole('img', { name: 'Rating out of 100' })).toBeVisible({ timeout: 1000 })
  }).toPass()
})

test('a template is exported, imported, delegated to, started over HTTP and deleted', async ({
  page,
  stack,
  wallet,
  request,
}) => {
  await stack.fund(wallet.address)
  await page.goto('/agents')
  await signIn(page)
  await page.getByRole('link', { name: 'Biggest order' }).click()
  await button(page, 'Create agent').click()
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export').click()])
  const file = await readFile(await download.path(), 'utf8')
  await button(page, 'Delete').click()
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click()
  await expect(page.getByText('You have no agents yet')).toBeVisible()

  await page.getByRole('link', { name: 'New agent' }).click()
  const buffer = Buffer.from(`\ufeff${file}`, 'utf16le')
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'agent.json', mimeType: 'application/json', buffer })
  await expect(page.getByLabel('Name', { exact: true })).toHaveValue('Biggest order')
  await button(page, 'Create agent').click()
  await page.getByRole('link', { name: 'Grant with a delegation' }).click()
  for (const name of ['CSV analyst', 'JSON and YAML']) {
    await page.getByLabel('Find services').fill(name)
    await page.getByRole('checkbox', { name }).first().check()
  }
  await button(page, 'Use the demo key').click()
  await button(page, 'Sign with the demo key').click()
  await approve(page, 'Approve the budget')
  await expect(page.getByRole('link', { name: 'View or revoke' })).toBeVisible()
  await button(page, 'Make a token').click()
  const token = await page.getByRole('dialog').locator('pre').first().innerText()
  const response = await request.post(`/api${new URL(page.url()).pathname}/runs?wait=60`, {
    headers: { authorization: `Bearer ${token}` },
    data: { input: JSON.parse(file).sampleInput },
  })
  expect(await response.json()).toMatchObject({
    answer: expect.stringMatching(/^Lima has the most orders/),
    spent: '0.0014',
  })
})

test("a model's key is never sent back, and its run can be cancelled", async ({ page, stack, wallet }) => {
  const model = await serveModel('openai-compatible', [
    { text: 'I will look for a counter.', calls: [['search_tools', { query: 'count words' }]] },
    { calls: [['wordcount_s1', { text: 'two words' }]] },
  ])
  const apiKey = 'sk-only-for-the-model'
  await stack.fund(wallet.address)
  await page.goto('/agents/new?template=analyst')
  await signIn(page)
  await button(page, 'Add a model').click()
  await page.getByLabel('Provider').selectOption('OpenAI-compatible')
  await page.getByLabel('Base URL').fill(model.url)
  await page.getByLabel('Model name').fill('scripted')
  await page.getByLabel('API key').fill(apiKey)
  await button(page, 'Add').click()
  await expect(page.getByRole('combobox', { name: 'Model' })).toContainText('scripted')
  expect(await (await page.request.get('/api/trpc/models.list')).text()).toMatch(/^(?!.*sk-only).*scripted/)
  await page.getByLabel('Cap per run').fill('1')
  await createAndGrant(page)

  await button(page, 'Run').click()
  await expect(button(page, 'Approve $1.00')).toBeVisible()
  await button(page, 'Cancel the run').click()
  await expect(figure(page, 'Status')).toHaveText('Cancelled')
  await expect(page.getByText('It paid for nothing')).toBeVisible()
  expect(model.asked.map(({ key }) => key)).toEqual([apiKey, apiKey])
  await model.stop()
})
