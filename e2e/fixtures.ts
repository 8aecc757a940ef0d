import { test as base, expect } from '@playwright/test'
import { type Address, createTestClient, http, parseEther } from 'viem'
import { readStackFile, type StackFile } from '../cli/stack/stack-file.ts'
import * as Chain from '../sdk/chain/Chain.ts'
import * as Token from '../sdk/chain/Token.ts'
import { type Person, person } from '../test/chain.ts'
import { installWallet, type TestWallet } from './wallet.ts'

/** The running stack. It is a `Chain`, so every sdk/chain module takes it. */
export interface Stack extends Chain.Chain {
  file: StackFile
  /** Gives an address gas, and USDC: $100 unless told otherwise. */
  fund(address: Address, usdc?: bigint): Promise<void>
  /** Someone new, with gas and $100. */
  person(): Promise<Person>
  /** Moves the chain's clock for the rest of the run, so only a `*.clock.spec.ts` may. */
  travel(seconds: number): Promise<void>
}

async function openStack(): Promise<Stack> {
  const file = await readStackFile(process.env.FAREBOX_E2E_DATA ?? '')
  if (!file) throw new Error(`No stack is up in ${process.env.FAREBOX_E2E_DATA}.`)
  const chain = Chain.connect(file)
  const anvil = createTestClient({ mode: 'anvil', transport: http(file.rpc) })
  const minter = person()
  await anvil.setBalance({ address: minter.address, value: parseEther('100') })

  async function fund(address: Address, usdc = 100_000_000n): Promise<void> {
    await anvil.setBalance({ address, value: parseEther('1') })
    await Chain.send(chain, minter, Token.mintCall(chain, address, usdc))
  }

  return {
    ...chain,
    file,
    fund,
    async person() {
      const someone = person()
      await fund(someone.address)
      return someone
    },
    async travel(seconds) {
      await anvil.increaseTime({ seconds })
      await anvil.mine({ blocks: 1 })
    },
  }
}

export const test = base.extend<{ wallet: TestWallet }, { stack: Stack }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  stack: [async ({}, use) => use(await openStack()), { scope: 'worker' }],
  baseURL: ({ stack }, use) => use(stack.file.web),
  /** In the page, with no money until the test funds it. */
  wallet: async ({ page, stack }, use) => use(await installWallet(page, stack.deployment)),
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
