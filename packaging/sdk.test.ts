import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { chromium } from '@playwright/test'
import { build } from 'esbuild'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { packageRoot } from '../cli/stack/package-root.ts'
import playwright from '../playwright.config.ts'
import { person, startChain } from '../test/chain.ts'
import { serve } from '../test/loopback.ts'
import { startTestNode, type TestNode } from '../test/node.ts'
import { install, pack, run, scratchFolder, typeErrors } from './project.ts'

const folder = scratchFolder()
const project = join(folder, 'project')
const chain = await startChain()
let node: TestNode
let paths: string[]

beforeAll(async () => {
  const tarball = await pack('./sdk', folder)
  paths = tarball.paths
  await install(project, tarball.file)
  node = await startTestNode(chain)
})
afterAll(async () => {
  await node?.stop()
  await chain.stop()
})

/** A program that pays for one call as a new buyer, settles, and logs the answer, its cost and what is left. */
async function payingProgram(imports: string, client: string): Promise<string> {
  return `${imports}
    import { Amount, walletFunder } from '@farebox/sdk'
    import { privateKeyToAccount } from 'viem/accounts'
    const deployment = ${JSON.stringify(chain.deployment)}
    const wallet = privateKeyToAccount('${(await chain.buyer({ usdc: 5_000_000n })).key}')
    const funder = walletFunder({ deployment, wallet, signerKey: '${person().key}' })
    const client = ${client}
    const { result, cost } = await client.call(${node.service.id}n, 'wordcount', { text: 'four words right here' })
    await client.close()
    console.log(result.content[0].text, Amount.format(cost), Amount.format((await funder.funds()).free))`
}

test('the tarball holds the build, its types, a README and the licence', () => {
  expect(paths.filter((path) => !/^dist\/.+\.(?:js|d\.ts)$/.test(path)).sort()).toEqual([
    'LICENSE',
    'README.md',
    'package.json',
  ])
  expect(readFileSync(join(project, 'node_modules/@farebox/sdk/LICENSE'), 'utf8')).toBe(
    readFileSync(join(packageRoot, 'LICENSE'), 'utf8'),
  )
})

test('it brings in neither Next, React nor Prisma', () => {
  const installed = Object.keys(JSON.parse(readFileSync(join(project, 'package-lock.json'), 'utf8')).packages)
  expect(installed).toContain('node_modules/viem')
  expect(installed.filter((path) => /\/(?:@?next|react|@?prisma)\b/.test(path))).toEqual([])
})

test.each(['nodenext', 'bundler'])('it has types under %s resolution', async (resolution) => {
  const source = `
    import { Amount, type Client } from '@farebox/sdk'
    import { openBuyer } from '@farebox/sdk/node'
    const client: Client = (await openBuyer()).client
    const { cost } = await client.call(1n, 'wordcount', { text: '' }, { maxPrice: Amount.parse('$1') })
    // @ts-expect-error Money is a bigint.
    cost satisfies number
    // @ts-expect-error So is an id.
    await client.call('1', 'wordcount', {})`
  expect(await typeErrors(project, source, '@farebox/sdk', resolution)).toEqual([])
})

test('it pays for a call from Node', async () => {
  const program = await payingProgram(
    `import { createNodeClient, fileJournal } from '@farebox/sdk/node'`,
    `await createNodeClient({ deployment, funder, journal: fileJournal('journal') })`,
  )
  writeFileSync(join(project, 'pay.js'), program)
  expect(await run(project, process.execPath, 'pay.js')).toBe('4 $0.001 $4.999\n')
})

test('it pays for a call from a browser bundle', async () => {
  const contents = await payingProgram(
    `import { browserJournal, createClient, Crypto } from '@farebox/sdk'`,
    'createClient({ deployment, funder, journal: browserJournal(), fetch, crypto: Crypto.portable })',
  )
  const stdin = { contents, resolveDir: project }
  const { outputFiles } = await build({ stdin, bundle: true, format: 'esm', write: false })
  const browser = await chromium.launch(playwright.use?.launchOptions)
  onTestFinished(() => browser.close())
  const page = await browser.newPage()
  const said = new Promise((resolve, reject) => {
    page.on('console', (message) => message.type() === 'log' && resolve(message.text()))
    page.on('pageerror', reject)
  })
  // An origin that is neither the node's nor the chain's.
  const site = await serve((_request, response) => response.setHeader('content-type', 'text/html').end())
  onTestFinished(site.stop)
  await page.goto(site.url)
  await page.addScriptTag({ content: outputFiles[0]?.text, type: 'module' })
  expect(await said).toBe('4 $0.001 $4.999')
})
