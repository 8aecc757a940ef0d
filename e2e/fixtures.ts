import { test as base, expect } from '@playwright/test'
import { type Address, parseEther } from 'viem'
import { readStackFile, type StackFile } from '../cli/stack/stack-file.ts'
import { attachChain, person } from '../test/chain.ts'
import { startTestNode, type TestNode, type TestNodeOptions } from '../test/node.ts'
import { installWallet, type TestWallet } from './wallet.ts'

/** The running stack, as a test chain. Only a `*.clock.spec.ts` may `travel`, since the clock never goes back. */
export interface Stack extends Awaited<ReturnType<typeof attachChain>> {
  file: StackFile
  /** Gives an address gas, and $100. */
  fund(address: Address): Promise<void>
}

interface Fixtures {
  /** In the page, with no money until the test funds it. */
  wallet: TestWallet
  /** Starts a seller's node for this test, and resolves once the catalogue has its tools. */
  sell(options?: TestNodeOptions): Promise<TestNode>
}

async function openStack(): Promise<Stack> {
  const file = await readStackFile(process.env.FAREBOX_E2E_DATA ?? '')
  if (!file) throw new Error(`No stack is up in ${process.env.FAREBOX_E2E_DATA}.`)
  const sender = person()
  const chain = await attachChain(file, sender)
  await chain.test.setBalance({ address: sender.address, value: parseEther('100') })
  return {
    ...chain,
    file,
    async fund(address) {
      await chain.test.setBalance({ address, value: parseEther('1') })
      await chain.mint(address, 100_000_000n)
    },
  }
}

export async function awaitTools({ file }: Stack, serviceId: bigint): Promise<void> {
  const tools = async () => (await (await fetch(`${file.web}/api/tools?service=${serviceId}`)).json()).tools
  await expect.poll(tools, { timeout: 120_000 }).not.toHaveLength(0)
}

export const test = base.extend<Fixtures, { stack: Stack }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  stack: [async ({}, use) => use(await openStack()), { scope: 'worker' }],
  baseURL: ({ stack }, use) => use(stack.file.web),
  wallet: async ({ page, stack }, use) => use(await installWallet(page, stack.deployment)),
  async sell({ stack }, use) {
    const nodes: TestNode[] = []
    await use(async (options) => {
      const node = await startTestNode(stack, options)
      nodes.push(node)
      await awaitTools(stack, node.service.id)
      return node
    })
    await Promise.all(nodes.map((node) => node.stop()))
  },
  /** Any uncaught error or breach of the content security policy fails the test. */
  async page({ page }, use) {
    const faults: string[] = []
    page.on('pageerror', (error) => faults.push(error.message))
    await page.exposeFunction('reportBreach', (breach: string) => faults.push(breach))
    await page.addInitScript(
      "addEventListener('securitypolicyviolation', (e) => reportBreach(e.violatedDirective + ' blocked ' + e.blockedURI))",
    )
    await use(page)
    expect(faults).toEqual([])
  },
})

export { expect }
