import { readFileSync } from 'node:fs'
import type { Page } from '@playwright/test'
import { strFromU8, unzipSync } from 'fflate'
import type { Address, Hex } from 'viem'
import * as Operators from '../sdk/chain/Operators.ts'
import * as Services from '../sdk/chain/Services.ts'
import * as Sessions from '../sdk/chain/Sessions.ts'
import * as Token from '../sdk/chain/Token.ts'
import { createClient } from '../sdk/client/client.ts'
import { memoryJournal } from '../sdk/client/journal.ts'
import { walletFunder } from '../sdk/client/wallet-funder.ts'
import * as Amount from '../sdk/protocol/Amount.ts'
import { portable } from '../sdk/protocol/Crypto.ts'
import { person } from '../test/chain.ts'
import { libraryKey, startLibrary } from '../test/upstreams/library.ts'
import { alert, approve, button, enterAmount, figure, signIn } from './actions.ts'
import { expect, type Stack, test } from './fixtures.ts'
import { expectUsable } from './page-checks.ts'

async function stranger(stack: Stack) {
  const { deployment } = stack
  const funder = walletFunder({ deployment, wallet: await stack.buyer(), signerKey: person().key })
  return createClient({ deployment, funder, journal: memoryJournal(), fetch, crypto: portable })
}

async function goLive(page: Page, stack: Stack, operator: Address, price: string) {
  await page.getByLabel('Price a call').fill(price)
  await expectUsable(page)
  await page.getByRole('button', { name: 'Review' }).click()
  await approve(page, 'Go live')
  await expect(page.getByText('Live', { exact: true })).toBeVisible()
  return (await Services.ofOperator(stack, operator))[0]
}

test('a new operator hosts a pack, is paid by a stranger, sees earnings that match the chain, and moves out', async ({
  page,
  stack,
  wallet,
}) => {
  await stack.fund(wallet.address)
  await page.goto('/operate')
  await signIn(page)
  await page.getByRole('link', { name: 'Start selling' }).click()
  await page.getByRole('radio', { name: 'JSON and YAML' }).check()
  await page.getByLabel('Name', { exact: true }).fill('Quick <b>JSON</b>')
  const { id } = await goLive(page, stack, wallet.address, '$0.25')
  await expect(page.getByRole('link', { name: 'Quick <b>JSON</b>' })).toBeVisible()
  const staked = await Token.balance(stack, wallet.address)
  expect(staked).toBe(90_000_000n)
  const { hotKey } = (await Operators.get(stack, wallet.address)) as Operators.Operator
  const gas = await stack.client.getBalance({ address: hotKey })

  const buyer = await stranger(stack)
  const query = () => buyer.call(id, 'json_query', { json: '{"a":7}', query: 'a' })
  expect(await query()).toMatchObject({ cost: 250_000n, result: { content: [{ text: '7' }] } })
  await expect(buyer.call(id, 'json_query', { json: '{', query: 'a' })).rejects.toThrow()
  await query()
  await expect(figure(page, 'Unsettled')).toHaveText('$0.50')
  await expect(page.getByText('2 calls served')).toBeVisible()
  await expect(page.getByText('1 failed, free of charge')).toBeVisible()
  await page.getByRole('button', { name: 'Settle now' }).click()
  await expect(figure(page, 'Gross')).toHaveText('$0.50')
  await expect(figure(page, 'Fees')).toHaveText('$0.025')
  await expect(figure(page, 'Net')).toHaveText(
    Amount.format((await Token.balance(stack, wallet.address)) - staked),
  )
  await expect(figure(page, 'Unsettled')).toHaveText('$0.00')
  const spent = Number(gas - (await stack.client.getBalance({ address: hotKey }))) / 1e18
  expect(Number.parseFloat(await figure(page, 'Gas').innerText()) / spent).toBeCloseTo(1, 1)

  await query()
  await expect(figure(page, 'Unsettled')).toHaveText('$0.25')
  await expectUsable(page)
  await page.getByRole('link', { name: 'Move to my machine' }).click()
  const url = `${stack.file.node.url}/moved`
  await page.getByLabel("Your node's public URL").fill(url)
  const downloading = page.waitForEvent('download')
  await page.getByRole('button', { name: 'Download' }).click()
  const files = unzipSync(readFileSync(await (await downloading).path()))
  await expectUsable(page)
  await page.getByRole('button', { name: 'Review the move' }).click()
  await approve(page, 'Move')

  expect(await Token.balance(stack, wallet.address)).toBe(staked + 712_500n)
  const key = person(strFromU8(files['farebox-node/hot-key']).trim() as Hex)
  expect(await Operators.ofHotKey(stack, key.address)).toBe(wallet.address)
  expect(JSON.parse(strFromU8(files['farebox-node.json'])).services).toEqual([
    { id: `${id}`, tools: 'pack:json' },
  ])
  expect(await Services.get(stack, id)).toMatchObject({ active: true, endpoint: `${url}/s/${id}/mcp` })
  await page.getByRole('link', { name: 'Back to your dashboard' }).click()
  await page.getByRole('button', { name: 'Pause' }).click()
  await approve(page, 'Pause')
  await expect(page.getByText('No node is connected')).toBeVisible()
})

test('a remote MCP server is hosted, repriced and deleted, and what it served is paid', async ({
  page,
  stack,
  wallet,
  sell,
}) => {
  const upstream = await sell({ price: 0n })
  await stack.fund(wallet.address)
  await page.goto('/operate/new')
  await signIn(page)
  await page.getByRole('tab', { name: 'MCP server' }).click()
  await page.getByLabel('Server URL').fill(`${upstream.url}/nothing-here`)
  await page.getByRole('button', { name: 'Read its tools' }).click()
  await expect(page.getByText('did not answer as an MCP server')).toBeVisible()
  await page.getByLabel('Server URL').fill(` ${upstream.service.endpoint} `)
  await page.getByRole('button', { name: 'Read its tools' }).click()
  await expect(page.getByText('A trial call of wordcount worked')).toBeVisible()
  await page.getByRole('checkbox', { name: 'wordcount' }).uncheck()
  const { id } = await goLive(page, stack, wallet.address, '1')

  const buyer = await stranger(stack)
  expect(await buyer.tools(id)).toMatchObject([{ name: 'echo' }])
  await buyer.call(id, 'echo', { text: 'paid' })
  await page.getByRole('button', { name: 'Reprice' }).click()
  await enterAmount(page, '2')
  await approve(page, 'Reprice')
  await expect(page.getByText('$2.00 a call')).toBeVisible()
  await page.getByRole('button', { name: 'Delete' }).click()
  await approve(page, 'Delete')
  await expect(page.getByText('Deleted', { exact: true })).toBeVisible()
  await expect(figure(page, 'Net')).toHaveText('$0.95')
  expect(await Token.balance(stack, wallet.address)).toBe(90_950_000n)
})

test('a REST API that was left half-listed is finished, and sells once its key is replaced', async ({
  page,
  stack,
  wallet,
}) => {
  const library = await startLibrary()
  try {
    await stack.fund(wallet.address)
    await page.goto('/operate/new')
    await signIn(page)
    await page.getByRole('tab', { name: 'REST API' }).click()
    await page.getByLabel('OpenAPI document URL').fill(`${library.url}/openapi.yaml`)
    await page.getByLabel('Key, if it needs one').fill('an old key')
    await button(page, 'Read its tools').click()
    await expect(page.getByText(/A trial call of .* failed/)).toBeVisible()
    await button(page, 'Review').click()
    wallet.declining = true
    await button(page, 'Go live').click()
    await expect(alert(page)).toContainText('You declined in your wallet')
    await button(page, 'Cancel').click()

    wallet.declining = false
    await button(page, 'Finish listing').click()
    await approve(page, 'Go live')
    const [{ id }] = await Services.ofOperator(stack, wallet.address)
    const buyer = await stranger(stack)
    const getBook = () => buyer.call(id, 'getBook', { id: 'dune' })
    await expect(getBook()).rejects.toThrow()

    await button(page, 'Replace key').click()
    await page.getByLabel('New key').fill(` ${libraryKey} `)
    await button(page, 'Replace').click()
    await expect(async () => expect(await getBook()).toMatchObject({ cost: 1000n })).toPass({
      intervals: [500],
    })
    await buyer.close()
  } finally {
    await library.stop()
  }
})

test('an operator with a node of its own connects it, refuels it, and is told why it gets no hosted one', async ({
  page,
  stack,
  wallet,
  sell,
}) => {
  await stack.fund(wallet.address)
  const [node, buyer] = [await sell({ owner: person(wallet.key), price: 1_000_000n }), await stack.buyer()]
  const { id } = await stack.session({ buyer, service: node.service })
  await node.call('echo', { text: 'paid' }, await stack.voucher(buyer, id, 1_000_000n))
  await stack.test.setBalance({ address: node.hotKey.address, value: 0n })
  await page.goto('/operate')
  await signIn(page)
  await page.getByRole('button', { name: 'Connect a node' }).click()
  await page.getByLabel('Token').fill(node.options.token)
  await page.getByRole('button', { name: 'Connect', exact: true }).click()
  await expect(figure(page, 'Unsettled')).toHaveText('$1.00')

  await expect(page.getByText('Your hot key is low on gas')).toBeVisible()
  await page.getByRole('button', { name: 'Send it' }).click()
  await approve(page, 'Send')
  await expect(page.getByText('Your hot key is low on gas')).toBeHidden()
  await page.getByRole('button', { name: 'Settle now' }).click()
  await expect(figure(page, 'Net')).toHaveText('$0.95')
  expect(await Sessions.get(stack, id)).toMatchObject({ status: 'settled', spent: 1_000_000n })

  await page.getByRole('link', { name: 'Host a service' }).click()
  await expect(page.getByText('An operator has one hot key')).toBeVisible()
})
