import { keccak256, toHex } from 'viem'
import { privateKeyToAccount } from 'viem/accounts'
import { expect, test } from 'vitest'
import { portable } from '../protocol/Crypto.ts'
import * as Voucher from '../protocol/Voucher.ts'
import { loadNativeCrypto } from '../system/native-crypto.ts'
import * as Keys from './Keys.ts'

test.each([
  ['portable', portable],
  ['native', await loadNativeCrypto()],
])('an account on the %s back end signs byte for byte as viem does', async (_name, crypto) => {
  for (let nonce = 0; nonce < 8; nonce++) {
    const key = keccak256(toHex(nonce))
    const [ours, theirs] = [Keys.account(crypto, key), privateKeyToAccount(key)].map((account) => {
      const transaction = { chainId: 8453, nonce, to: account.address, gas: 21_000n }
      return Promise.all([
        account.address,
        account.signMessage({ message: 'hello' }),
        account.signTypedData(Voucher.closeRequest({ chainId: 1, paymentManager: account.address }, 7n)),
        account.signTransaction({ ...transaction, maxFeePerGas: 9n, maxPriorityFeePerGas: 1n }),
        account.signTransaction({ ...transaction, gasPrice: 9n }),
      ])
    })
    expect(await ours).toEqual(await theirs)
  }
})
