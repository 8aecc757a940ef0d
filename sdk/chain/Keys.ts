import {
  bytesToHex,
  type Hex,
  hashMessage,
  hashTypedData,
  hexToBytes,
  keccak256,
  type LocalAccount,
  type Signature,
  serializeSignature,
  serializeTransaction,
} from 'viem'
import { publicKeyToAddress, toAccount } from 'viem/accounts'
import type { Crypto } from '../protocol/Crypto.ts'

/**
 * As viem's `privateKeyToAccount`, on one of our back ends. viem's own curve spends longer on its tables than
 * a short command does on everything else with keys.
 */
export function account(crypto: Crypto, key: Hex): LocalAccount {
  const secretKey = hexToBytes(key)
  function sign(hash: Hex): Signature {
    const { signature, recovery } = crypto.sign(hexToBytes(hash), secretKey)
    const [r, s] = [bytesToHex(signature.subarray(0, 32)), bytesToHex(signature.subarray(32))]
    return { r, s, v: BigInt(27 + recovery), yParity: recovery }
  }
  return toAccount({
    address: publicKeyToAddress(bytesToHex(crypto.publicKey(secretKey))),
    signMessage: async ({ message }) => serializeSignature(sign(hashMessage(message))),
    signTypedData: async (data) => serializeSignature(sign(hashTypedData(data))),
    signTransaction: async (transaction) =>
      serializeTransaction(transaction, sign(keccak256(serializeTransaction(transaction)))),
  })
}
