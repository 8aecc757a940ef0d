import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { chromium } from '@playwright/test'
import getPort from 'get-port'
import { parseEther } from 'viem'
import { entryPoint08Abi } from 'viem/account-abstraction'
import { afterAll, expect, test, vi } from 'vitest'
import { installWallet } from '../../e2e/wallet.ts'
import playwright from '../../playwright.config.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { person } from '../../test/chain.ts'
import { createDatabase } from '../../test/database.ts'
import { stepsOf } from '../../test/manual/page.ts'
import { startSecondChain } from '../../test/second-chain.ts'
import { packageRoot } from '../stack/package-root.ts'

// Follows docs/deployment.md with the built command line, taking each command from the page.

const [second, database, browser, ...ports] = await Promise.all([
  startSecondChain(424_242),
  createDatabase({ migrated: false }),
  chromium.launch(playwright.use?.launchOptions),
  ...[1, 2, 3].map(() => getPort({ host: '127.0.0.1' })),
])
const [market, worker, node] = ports.map((port) => `http://127.0.0.1:${port}`)
const [seller, treasury] = [await second.funded(), person().address]
const folder = mkdtempSync(join(tmpdir(), 'farebox-production-'))
const read = (name: string) => readFileSync(join(folder, name), 'utf8')
const patient = { timeout: 120_000, interval: 200 }
const running = new Set<ReturnType<typeof start>>()
let chain: Chain.Chain

mkdirSync(join(folder, 'bin'))
symlinkSync(join(packageRoot, 'bin/farebox.js'), join(folder, 'bin/farebox'))
const everything = import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js')
writeFileSync(join(folder, 'server.mjs'), `import '${everything}'`)
writeFileSync(join(folder, 'seller.key'), `\ufeff${seller.key}\r\n`)
const shell = {
  PATH: `${join(folder, 'bin')}${delimiter}${process.env.PATH}`,
  FAREBOX_HOME: join(folder, 'home'),
  DATABASE_URL: database.url,
  MARKET: market,
  RPC: second.rpc,
  USDC: second.usdc,
  TREASURY: treasury,
  PORT: `${ports[2]}`,
  FAREBOX_RPC: `${second.rpc}/?key=private-api-key`,
  FAREBOX_WEB_PORT: `${ports[0]}`,
  FAREBOX_WORKER_PORT: `${ports[1]}`,
}

afterAll(async () => {
  await Promise.all([...running].map((process) => process.end('SIGKILL')))
  await Promise.all([browser.close(), second.stop(), database.stop()])
  rmSync(folder, { recursive: true })
})

const [secrets, ...blocks] = stepsOf('docs/deployment.md').flatMap((step) =>
  'language' in step && !('not run' in step) ? [step.text] : [],
)
const commands = blocks.flatMap((block) => block.split('\n'))
const unused = new Set(commands)

function documented(start: string) {
  const line = commands.find((line) => line.startsWith(start))
  if (!line) throw new Error(`docs/deployment.md has no command that starts with ${start}`)
  unused.delete(line)
  return line
}

function bash(script: string, variables: object = {}) {
  const env = { ...shell, ...variables } as unknown as NodeJS.ProcessEnv
  const child = spawn('bash', ['-ec', script], { cwd: folder, env, stdio: ['ignore', 'pipe', 'pipe'] })
  let text = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (text += chunk))
  const ended = once(child, 'close').then(([code]) => ({ code, text }))
  return {
    ended,
    text: () => text,
    end(signal: NodeJS.Signals) {
      child.kill(signal)
      return ended
    },
  }
}

function start(command: string, variables?: object): ReturnType<typeof bash> {
  const started = bash(`set -a; . ./farebox.env; exec env ${command}`, variables)
  running.add(started)
  return started
}

const says = (code: number, text: string | RegExp) => ({ code, text: expect.stringMatching(text) })
const status = (url: string) =>
  fetch(url).then(
    ({ status }) => status,
    () => 0,
  )
const until = (value: () => unknown) => expect.poll(value, patient)
const fund = (address: string) =>
  second.test.setBalance({ address: address as `0x${string}`, value: parseEther('1') })

test('deploy is killed midway, and resumes', { timeout: 240_000 }, async () => {
  expect(await bash(secrets as string).ended).toMatchObject({ code: 0 })
  const deployer = person(`0x${read('deployer.key').trim()}`)
  await fund(deployer.address)
  await second.test.setAutomine(false)
  await second.test.setIntervalMining({ interval: 2 })

  const command = documented('farebox deploy --rpc')
  const first = start(command)
  await until(() => second.client.getTransactionCount({ ...deployer, blockTag: 'pending' })).toBeGreaterThan(
    2,
  )
  await first.end('SIGKILL')
  const resumed = start(command)
  expect(await start('farebox worker').ended).toEqual(
    says(1, 'cut short. Run the same `farebox deploy` again'),
  )
  expect(await resumed.ended).toEqual(says(0, 'Wrote deployment.json'))
  expect(resumed.text()).not.toContain('Deploy Staking')

  const deployment = Deployment.schema.parse(JSON.parse(read('deployment.json')))
  chain = { deployment, client: second.client }
  const { entryPoint: address, paymaster } = deployment.contracts
  const deposit = { address, abi: entryPoint08Abi, functionName: 'balanceOf', args: [paymaster] } as const
  expect(await chain.client.readContract(deposit)).toBe(parseEther('0.01'))
  expect(await chain.client.getTransactionCount(deployer)).toBe(8)
  expect(deployment).toMatchObject({ chainId: 424_242, contracts: { usdc: second.usdc } })
  expect(deployment.startBlock).toBeGreaterThan(0)
  await fund(/The facilitator, (0x\w+), has no ETH/.exec(resumed.text())?.[1] ?? '')
})

test('a buyer pays a seller through separate processes, with nothing of the demo', {
  timeout: 480_000,
}, async () => {
  const tab = await browser.newPage()
  tab.setDefaultTimeout(patient.timeout)
  const [wallet, hotKey] = [await installWallet(tab, chain.deployment), person()]
  const servers = [start(documented('farebox web')), start(documented('farebox worker'))]
  await Promise.all([
    ...[seller, wallet].map(({ address }) =>
      Chain.send(chain, second.issuer, Token.mintCall(chain, address, 10_000_000n)),
    ),
    fund(hotKey.address),
    ...[market, worker].map((url) => until(() => status(`${url}/ready`)).toBe(200)),
  ])
  const nodeVariables = { FAREBOX_HOT_KEY: hotKey.key }

  async function sell() {
    expect(await start(documented('farebox sell'), nodeVariables).ended).toEqual(says(0, 'Staked \\$10.00'))
    const started = start(documented('farebox node'), nodeVariables)
    await until(() => status(`${node}/live`)).toBe(200)
    return started
  }

  async function pair() {
    const pairing = start(documented('farebox connect'))
    await until(pairing.text).toContain('Waiting')
    await tab.goto(/http\S+\/connect\?\S+/.exec(pairing.text())?.[0] ?? '')
    const dialog = tab.getByRole('dialog')
    // The button does nothing until its script has loaded.
    await vi.waitFor(async () => {
      if (!(await dialog.isVisible()))
        await tab.getByRole('banner').getByRole('button', { name: 'Sign in' }).click()
      await dialog.getByRole('button', { name: 'Test wallet' }).waitFor({ timeout: 2000 })
    }, patient)
    expect(await tab.locator('body').innerText()).not.toMatch(/demo|local chain/i)
    await dialog.getByRole('button', { name: 'Test wallet' }).click()
    await tab.getByRole('button', { name: 'Your wallet' }).click()
    await dialog.getByText('$10.00').waitFor()
    expect(await dialog.innerText()).not.toMatch(/test (money|usdc)|faucet/i)
    await tab.keyboard.press('Escape')
    await tab.getByRole('button', { name: 'Review' }).click()
    await dialog.getByRole('button', { name: 'Approve the budget', exact: true }).click()
    expect(await pairing.ended).toEqual(says(0, `${wallet.address} approved \\$5.00`))
  }

  const [firstNode] = await Promise.all([sell(), pair()])
  const faucet = await fetch(`${market}/api/facilitator/faucet`, {
    method: 'POST',
    body: JSON.stringify({ address: treasury }),
  })
  expect([faucet.status, await faucet.json()]).toEqual([
    404,
    { refused: 'Only the local chain has a faucet.' },
  ])
  const served = await Promise.all(
    ['/', '/api/market'].map(async (path) => (await fetch(market + path)).text()),
  )
  for (const text of served)
    expect([text.includes(second.rpc), text.includes('private-api-key')]).toEqual([true, false])

  const key = DevKeys.key({ chainId: Deployment.localChainId }, 'hotKey')
  const refusals = [
    ...['web', 'worker', 'host'].map((name) => `FAREBOX_FACILITATOR_KEY=${key} farebox ${name}`),
    ...['node', 'sell'].map((name) =>
      `FAREBOX_HOT_KEY=${key} ${documented(`farebox ${name}`)}`.replace(
        'farebox node',
        'farebox node -c other.json',
      ),
    ),
  ]
  writeFileSync(join(folder, 'other.json'), JSON.stringify({ services: [{ id: 1, tools: 'demo' }] }))
  await Promise.all([
    ...refusals.map(async (command) =>
      expect(await start(command).ended).toEqual(says(1, 'Development keys are public')),
    ),
    expect(start(`farebox connect --market ${market} --budget 9 --demo`).ended).resolves.toEqual(
      says(1, 'only on the local chain'),
    ),
    expect(start(`FAREBOX_FACILITATOR_KEY=${seller.key} farebox worker`).ended).resolves.toEqual(
      says(1, 'but the paymaster honours'),
    ),
    until(async () => (await fetch(`${market}/api/tools?name=echo`)).json()).toMatchObject({
      tools: [{ price: '10000' }],
    }),
  ])
  expect(await start(documented('farebox call')).ended).toEqual(says(0, 'Echo: hello'))

  // The voucher is settled by a node that was restored from a backup, after the first lost its disk.
  expect(await start(documented('farebox backup farebox-node.json')).ended).toEqual(
    says(0, 'stores in it: 1'),
  )
  expect(await firstNode.end('SIGTERM')).toEqual(says(0, 'node has stopped'))
  const { data } = JSON.parse(read('farebox-node.json'))
  rmSync(data, { recursive: true })
  renameSync(join(folder, 'node-backup'), data)
  start(documented('farebox node'), nodeVariables)
  await until(() => status(`${node}/live`)).toBe(200)
  expect(await start(documented('farebox sessions')).ended).toMatchObject({ code: 0 })
  await until(() =>
    Promise.all([seller.address, treasury].map((payee) => Token.balance(chain, payee))),
  ).toEqual([9500n, 500n])
  await until(async () => (await fetch(`${market}/api/tools?name=echo`)).json()).toMatchObject({
    tools: [{ payers: 1 }],
  })

  await second.stop()
  await until(async () => (await fetch(`${market}/ready`)).json()).toEqual({ database: true, chain: false })
  expect([await status(`${worker}/ready`), await status(`${market}/live`)]).toEqual([503, 200])
  for (const server of servers) {
    const { code, text } = await server.end('SIGTERM')
    expect([code, text.includes('private-api-key')]).toEqual([0, false])
  }
  expect([...unused], 'Every command of the page is run').toEqual([])
})
