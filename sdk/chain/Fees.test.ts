import { afterAll, expect, test } from 'vitest'
import { startChain } from '../../test/chain.ts'
import * as Chain from './Chain.ts'
import * as Fees from './Fees.ts'

const chain = await startChain()
afterAll(chain.stop)

test("a rollup's data fee is part of the price of gas, and there is none elsewhere", async () => {
  const call = { gas: 100n, bytes: 256 }
  const price = await chain.client.getGasPrice()
  expect(await Fees.pricePerGas(chain.client, call)).toBe(price)
  // Returns 100 wei for each byte that it is asked about.
  await chain.test.setCode({ address: Fees.oracle, bytecode: '0x6064600435025f5260205ff3' })
  expect(await Fees.pricePerGas(Chain.connect(chain.deployment).client, call)).toBe(price + 256n)
})
