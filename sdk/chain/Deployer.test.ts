import { createTestClient, http } from 'viem'
import { entryPoint08Abi, entryPoint08Address } from 'viem/account-abstraction'
import { mnemonicToAccount } from 'viem/accounts'
import { afterAll, expect, it } from 'vitest'
import { startAnvil } from '../../test/anvil.ts'
import { person } from '../../test/chain.ts'
import * as Chain from './Chain.ts'
import * as Deployer from './Deployer.ts'
import * as DevKeys from './DevKeys.ts'

const { rpc, stop } = await startAnvil()
const anvil = createTestClient({ mode: 'anvil', transport: http(rpc) })
afterAll(stop)

it('puts the EntryPoint at its canonical address, and does nothing twice', async () => {
  const deployment = await Deployer.local(rpc)
  expect(deployment.contracts.entryPoint).toBe(entryPoint08Address)
  const { client } = Chain.connect(deployment)
  const height = await client.getBlockNumber()
  expect(await Deployer.local(rpc)).toEqual(deployment)
  expect(await client.getBlockNumber()).toBe(height)
})

it('stakes the paymaster, as standard bundlers demand', async () => {
  const deployment = await Deployer.local(rpc)
  const info = await Chain.connect(deployment).client.readContract({
    address: entryPoint08Address,
    abi: entryPoint08Abi,
    functionName: 'getDepositInfo',
    args: [deployment.contracts.paymaster],
  })
  expect(info).toMatchObject({ staked: true, stake: 10n ** 17n, unstakeDelaySec: 86_400 })
})

it('gives no development key to another chain', async () => {
  await anvil.request({ method: 'anvil_setChainId', params: [8453] } as never)
  await expect(Deployer.local(rpc)).rejects.toThrow(DevKeys.NotLocalError)
})

it("knows anvil's own accounts as public", () => {
  for (let addressIndex = 0; addressIndex < 10; addressIndex++) {
    const { address } = mnemonicToAccount(`${'test '.repeat(11)}junk`, { addressIndex })
    expect(() => DevKeys.refuse({ chainId: 1 }, address)).toThrow(DevKeys.NotLocalError)
  }
  expect(() => DevKeys.refuse({ chainId: 1 }, person().address)).not.toThrow()
})
