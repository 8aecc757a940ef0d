import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import type { Page } from '@playwright/test'
import { privateKeyToAccount } from 'viem/accounts'
import * as Budgets from '../sdk/chain/Budgets.ts'
import * as Facilitator from '../sdk/chain/Facilitator.ts'
import * as Sessions from '../sdk/chain/Sessions.ts'
import { createStamper } from '../sdk/client/stamper.ts'
import * as DelegationChain from '../sdk/protocol/DelegationChain.ts'
import * as Envelope from '../sdk/protocol/Envelope.ts'
import * as McpScope from '../sdk/protocol/McpScope.ts'
import * as Pairing from '../sdk/protocol/Pairing.ts'
import { findDelegation, findRevocations } from '../sdk/relays/lookup.ts'
import { openWebSocket } from '../sdk/system/web-socket.ts'
import { crypto, grant, newKey } from '../test/delegation.ts'
import { alert, approve, button, field, figure, reveal, signIn, timeline, upload } from './actions.ts'
import { installBitcoinWallets, vendors } from './bitcoin-wallets.ts'
import { downloadBridge } from './bridge.ts'
import { expect, type Stack, test } from './fixtures.ts'
import { expectUsable } from './page-checks.ts'

const hashShown = (page: Page) => page.getByRole('figure', { name: 'SHA-256' }).locator('pre')
const endings = (page: Page) => page.getByRole('list', { name: 'Where it has ended' }).getByRole('listitem')
const relaysOf = ({ deployment }: Stack) => ({ urls: deployment.relays, connect: openWebSocket, crypto })

async function download(page: Page) {
  const [saved] = await Promise.all([page.waitForEvent('download'), button(page, 'Download').click()])
  const text = await readFile(await saved.path(), 'utf8')
  return { name: saved.suggestedFilename(), text, chain: DelegationChain.verify(crypto, JSON.parse(text)) }
}

async function importFile(page: Page, file: ReturnType<typeof upload>) {
  await reveal(button(page, 'Import'), page.getByRole('dialog'))
  await page.getByLabel('Drop or choose files').setInputFiles(file)
}

async function addServer(page: Page, url: string, tools: string) {
  await reveal(button(page, 'Add a server by URL'), field(page, 'Server URL'))
  await field(page, 'Server URL').fill(url)
  await field(page, 'Tools').fill(tools)
}

test('one grant joins money and authority, one trail links them, and one Revoke ends both', async ({
  page,
  request,
  stack,
  wallet,
}) => {
  const bridge = await downloadBridge(request)
  const call = (tool: string) => bridge.run('call', '--service', '1', '--', tool, '{"text":"a b c"}')
  const bitcoin = await installBitcoinWallets(page)
  await stack.mint(wallet.address, 100_000_000n)

  const { link, approved } = await bridge.connect('20')
  const { key } = Pairing.parse(new URL(link).searchParams)
  await page.goto(link)
  await page.getByRole('link', { name: 'Choose its tools' }).click()
  await field(page, 'Find services').fill('wordcount demo')
  await page.getByRole('checkbox', { name: /^Demo tools/ }).check()
  await page.getByRole('checkbox', { name: 'echo', exact: true }).uncheck()
  await field(page, 'Name').fill('Laptop')
  await field(page, 'Call limit').fill('10')
  await button(page, 'Use UniSat').click()
  await expect(button(page, 'Sign in to add the budget')).toBeVisible()
  await signIn(page)
  await expect(page.getByRole('list', { name: 'What the agent may do' }).getByRole('listitem')).toHaveText([
    /^Call “wordcount” on Demo tools, at most 10 times/,
    'Pay up to $20.00 in all for those calls',
  ])
  await expect(page.getByText('This grant is wide')).toBeHidden()
  await field(page, 'Tool to try').fill('wordcount')
  await expect(page.getByText('Yes, up to 10 times')).toBeVisible()
  await field(page, 'Tool to try').fill('echo')
  await expect(page.getByText('No, it would be refused')).toBeVisible()
  await expectUsable(page)

  const id = await hashShown(page).innerText()
  const message = await page.getByRole('figure', { name: 'canonical' }).locator('pre').innerText()
  expect(createHash('sha256').update(message).digest('hex')).toBe(id)
  await button(page, 'Sign with UniSat').click()
  await approve(page, 'Approve the budget')
  expect(bitcoin.shown).toEqual([id])
  await expect(page).toHaveURL(`/delegations/${id}`)
  await approved
  const account = await Budgets.accountOf(stack, wallet.address)
  expect((await Budgets.get(stack, account, key))?.limits).toMatchObject({
    delegationId: `0x${id}`,
    services: [1n],
  })

  // The agent was given no file, and nothing was published.
  expect((await call('wordcount')).stdout.trim()).toBe('3')
  await call('wordcount')
  await expect(call('echo')).rejects.toThrow('does not cover')
  expect(await findDelegation(relaysOf(stack), id)).toBeUndefined()
  expect((await request.get(`/api/delegations/${id}`)).status()).toBe(401)
  const [sessionId] = (await Budgets.get(stack, account, key))?.open ?? []

  await page.getByRole('main').getByRole('link', { name: 'Audit' }).click()
  await button(page, 'Fetch as its payer').click()
  const unsettled = /wordcount on Demo tools.*claimed\$1\.00VerifiedNot settled yet/
  await expect(timeline(page)).toHaveText([unsettled, unsettled, /^Granted/])

  await page.getByRole('link', { name: 'Budgets' }).click()
  await page.getByRole('article', { name: 'Laptop' }).getByRole('button', { name: 'Revoke' }).click()
  await expect(page.getByRole('dialog')).toContainText('It closes 1 open session, holding $5.00')
  await button(page, 'Sign with UniSat').click()
  await expect(page.getByText('no deposit is at risk')).toBeVisible()
  await expect(endings(page)).toHaveText([
    /^Relay .*\dConfirmed$/,
    /^Node .*mcpConfirmed$/,
    /^Key .*Revoked$/,
  ])
  await expectUsable(page)
  expect(await Budgets.get(stack, account, key)).toMatchObject({
    revoked: true,
    spent: 2_000_000n,
    open: [],
  })
  await expect(call('wordcount')).rejects.toThrow('revoked')

  await page.getByRole('main').getByRole('link', { name: 'Audit' }).click()
  await button(page, 'Fetch as its payer').click()
  await expect(timeline(page)).toContainText([/^Revoked/, /VerifiedSettled$/, /VerifiedSettled$/, /^Granted/])
  await timeline(page).getByText('wordcount').first().click()
  await expect(page.getByRole('group', { name: 'Action' })).toContainText("its time is the agent's claim")
  await expect(figure(page, 'Session')).toHaveText(`${sessionId}`)
  await expect(figure(page, 'Running total')).toHaveText('$2.00')
  const hash = await figure(page, 'Transaction').locator('[title]').getAttribute('title')
  const { logs } = await stack.client.getTransactionReceipt({ hash: hash as `0x${string}` })
  expect(Sessions.settlements(stack, logs)).toMatchObject([{ sessionId, amount: 2_000_000n }])
  await expectUsable(page)
})

test("each vendor's wallet declines and then signs, for a visitor with no Ethereum wallet", async ({
  page,
}) => {
  const bitcoin = await installBitcoinWallets(page)
  const agent = newKey().address
  const types = { UniSat: 'p2tr', Xverse: 'p2sh-p2wpkh', Leather: 'p2tr', OKX: 'p2wpkh' } as const
  await page.goto('/delegations')
  await expect(page.getByText('No delegation yet')).toBeVisible()
  for (const vendor of vendors) {
    await page.getByRole('link', { name: 'New delegation' }).click()
    await addServer(page, ' Tools.Example/MCP?v=1 ', 'search, fetch')
    await field(page, 'Name').fill(vendor)
    await field(page, "Agent's Bitcoin address").fill(` bitcoin:${agent.toUpperCase()} `)
    await button(page, `Use ${vendor}`).click()
    if (vendor === 'Leather') await button(page, /^Switch to bc1p/).click()
    bitcoin.declining = true
    await button(page, `Sign with ${vendor}`).click()
    await expect(alert(page)).toContainText(`You declined in ${vendor}Nothing was signed. Try again`)
    bitcoin.declining = false
    await button(page, `Sign with ${vendor}`).click()

    const { name, chain } = await download(page)
    expect(name).toMatch(/\.delegation$/)
    expect(chain.leaf).toMatchObject({
      id: bitcoin.shown.at(-1),
      principal: bitcoin.address(types[vendor]),
      agent,
    })
    expect(chain.leaf.envelope.scopes).toEqual(
      ['fetch', 'search'].map((tool) => McpScope.grant({ server: 'https://tools.example/MCP?v=1', tool })),
    )
    await page.getByRole('link', { name: 'Delegations' }).click()
  }
  await page.goto('/delegations')
  await expect(page.getByRole('row', { name: /tools\.example.*Active/ })).toHaveCount(4)
  await expectUsable(page)

  await page.getByRole('link', { name: 'OKX' }).click()
  await button(page, 'Revoke').click()
  bitcoin.switchAccount()
  await button(page, 'Sign with OKX').click()
  await expect(alert(page)).toContainText('That is another account')
  bitcoin.onTestnet = true
  await button(page, 'Sign with UniSat').click()
  await expect(alert(page)).toContainText('Switch it to Bitcoin mainnet')
  expect(bitcoin.shown).toHaveLength(8)
})

test('a visitor delegates a typed URL, hands it over, sub-delegates, audits and revokes', async ({
  page,
  stack,
  sell,
}) => {
  const node = await sell({ price: 0n })
  const server = node.service.endpoint
  const [principal, worker] = [newKey(), newKey()]
  await page.goto('/delegations/new')
  await addServer(page, server, '')
  await button(page, 'Use the demo key').click()
  await expect(field(page, 'Your Bitcoin address')).not.toBeEmpty()
  await field(page, "Agent's Bitcoin address").fill(await field(page, 'Your Bitcoin address').inputValue())
  await field(page, 'Your Bitcoin address').fill(principal.address)
  await field(page, 'Expires').selectOption('In 90 days')
  await expect(page.getByRole('status').filter({ hasText: 'This grant is wide' })).toContainText(
    /adds later.*number of calls.*90 days/,
  )
  await button(page, 'Paste a signature').click()
  const id = await hashShown(page).innerText()
  await field(page, 'Signature').fill(worker.sign(id))
  await button(page, 'Use this signature').click()
  await expect(alert(page)).toContainText('That is not a signature of')
  await field(page, 'Signature').fill(`\r\n smp${principal.sign(id)}\r\n`)
  await button(page, 'Use this signature').click()

  await button(page, 'Register with its servers').click()
  expect(await findDelegation(relaysOf(stack), id)).toBeUndefined()
  await button(page, 'Publish to relays…').click()
  await button(page, 'Publish').click()
  await expect(page.getByRole('list', { name: 'Who has' }).getByRole('listitem')).toHaveText([
    /^Relay .*\dConfirmed$/,
    /^Node .*mcpConfirmed$/,
  ])
  expect((await findDelegation(relaysOf(stack), id))?.leaf.id).toBe(id)

  await page.getByRole('link', { name: 'Sub-delegate' }).click()
  await expect(field(page, 'Server URL')).toHaveValue(server)
  await field(page, "Agent's Bitcoin address").fill(worker.address)
  await field(page, 'Server URL').fill(`${server}/other`)
  await expect(alert(page)).toContainText("under none of the parent's scopes")
  await addServer(page, server, 'echo')
  await button(page, 'Sign with the demo key').click()
  const sub = await download(page)
  expect(sub.chain.links).toMatchObject([{ id }, { agent: worker.address }])

  const stamper = createStamper({ chain: JSON.parse(sub.text), signer: worker, crypto, fetch })
  const call = async (text: string) => {
    await stamper.prepare(server, 'echo')
    const invocation = { server, tool: 'echo', arguments: { text } }
    return stamper.send(invocation, (meta) => node.call('echo', { text }, undefined, meta))
  }
  expect(await call('one')).toMatchObject({ result: { content: [{ text: 'one' }] } })

  await page.goto(`/delegations/${id}`)
  await button(page, 'Revoke').click()
  await button(page, 'Paste a signature').click()
  await field(page, 'Signature').fill(principal.sign(await hashShown(page).innerText()))
  await button(page, 'Use this signature').click()
  await expect(page.getByText('It has ended', { exact: true })).toBeVisible()
  expect(await call('two')).toMatchObject({ error: { code: 403, data: { code: 'E_REVOKED' } } })

  await page.getByRole('main').getByRole('link', { name: 'Audit' }).click()
  await button(page, 'Fetch as its principal').click()
  await button(page, 'Paste a signature').click()
  await field(page, 'Signature').fill(
    principal.sign(await page.getByRole('dialog').locator('pre').innerText()),
  )
  await button(page, 'Use this signature').click()
  await expect(timeline(page)).toHaveText([
    /^A call was refused with E_REVOKED/,
    /^Revoked/,
    /^echo on .*VerifiedNo voucher$/,
    /^Sub-delegated/,
    /^Granted/,
  ])
  await page.getByRole('link', { name: 'Delegations' }).click()
  await expect(page.getByRole('row', { name: 'Revoked' })).toHaveCount(2)
})

test('with a node down and a prompt declined, Revoke says what is at risk and can be finished', async ({
  page,
  stack,
  wallet,
  sell,
}) => {
  const node = await sell()
  const granted = grant({ scopes: [McpScope.grant({ server: node.service.endpoint, tool: '<b>echo</b>' })] })
  await stack.fund(wallet.address)
  const owner = { ...privateKeyToAccount(wallet.key), key: wallet.key }
  const { key, account } = await stack.budget({ owner })
  await page.goto('/delegations')
  await signIn(page)
  const file = Envelope.toFile(granted.wire.delegation)
  await importFile(page, upload('edited.delegation', file.replace('echo', 'exec')))
  await expect(alert(page)).toContainText('was changed after it was signed')
  await importFile(page, upload('saved.delegation', `\uFEFF${file}\r\n`))
  await expect(page.getByText('Call “<b>echo</b>”')).toBeVisible()

  await button(page, 'Add a budget').click()
  await field(page, "Agent's session key").fill(` ${key.address.toLowerCase()} `)
  await button(page, 'Review').click()
  await approve(page, 'Save')
  const { id: serviceId, pricePerCall: maxPrice } = node.service
  const terms = {
    serviceId,
    maxPrice,
    deposit: 2_000_000n,
    signer: key.address,
    delegationId: granted.delegationId,
  }
  const facilitator = Facilitator.client(stack, { url: `${stack.file.web}/api/facilitator` })
  await facilitator.wait(await facilitator.open({ signer: key, account }, await Sessions.order(stack, terms)))

  await node.pause()
  wallet.declining = true
  const revoke = page.getByRole('article').getByRole('button', { name: 'Revoke' })
  await revoke.click()
  await button(page, /End only the budget/).click()
  await expect(page.getByText('The delegation itself stays in force')).toBeVisible()
  await expect(alert(page)).toContainText('You declined in your wallet')
  await revoke.click()
  await button(page, 'Paste a signature').click()
  await field(page, 'Signature').fill(granted.principal.sign(await hashShown(page).innerText()))
  await button(page, 'Use this signature').click()
  await expect(alert(page)).toContainText('You declined in your wallet')
  const [relay, down, atRisk] = [
    /^Relay .*\dConfirmed$/,
    /Not confirmedIt could not be reached/,
    /\$2\.00 at risk/,
  ]
  await expect(endings(page)).toHaveText([relay, down, /Still live$/, atRisk])
  expect((await findRevocations(relaysOf(stack), [granted.chain])).revocations).toHaveLength(1)

  wallet.declining = false
  await button(page, 'Finish revoking').click()
  await expect(endings(page)).toHaveText([relay, down, /Revoked$/, atRisk])
  await expect(page.getByText('It has not ended everywhere')).toBeVisible()

  await node.restart()
  await page.reload()
  await button(page, 'Finish revoking').click()
  await expect(page.getByText('no deposit is at risk')).toBeVisible()
  expect(await Budgets.get(stack, account, key.address)).toMatchObject({ open: [], balance: 10_000_000n })
  await button(page, 'Remove from my list').click()
  await expect(page.getByText('No delegation yet')).toBeVisible()
})
