import { setTimeout } from 'node:timers/promises'
import { hexToBytes } from 'viem'
import { expect, test } from 'vitest'
import * as Voucher from '../../sdk/protocol/Voucher.ts'
import { loadNativeCrypto } from '../../sdk/system/native-crypto.ts'
import { person } from '../../test/chain.ts'
import { createLogger } from '../log.ts'
import { Recovery } from './recovery.ts'

test('each voucher gets its own signer, before the thread is up, through it, and when it ends', async () => {
  const native = await loadNativeCrypto()
  const domain = { chainId: 1, paymentManager: person().address }
  const people = Array.from({ length: 61 }, () => person())
  const signed = people.map(({ key }, index) =>
    Voucher.scheme(domain, native).sign({ sessionId: BigInt(index), cumulativeAmount: 1n }, hexToBytes(key)),
  )
  signed[3].signature = '0x00'
  const expected = people.map(({ address }, index) => (index === 3 ? undefined : address.toLowerCase()))

  let here = 0
  const counting = {
    ...native,
    recover(...args: Parameters<typeof native.recover>) {
      here++
      return native.recover(...args)
    },
  }
  const recovery = new Recovery(domain, counting, createLogger())
  const recoverAll = () => Promise.all(signed.map((voucher) => recovery.recover(voucher)))
  do {
    here = 0
    expect(await recoverAll()).toEqual(expected)
    await setTimeout(50)
  } while (here === 60)

  const cutOff = recoverAll()
  await recovery.stop()
  expect(await cutOff).toEqual(expected)
  expect(await recoverAll()).toEqual(expected)
})
