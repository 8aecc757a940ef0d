import { randomUUID } from 'node:crypto'
import type { Chain } from '../../sdk/chain/Chain.ts'
import type { Sender } from '../../sdk/chain/Sender.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import type * as Voucher from '../../sdk/protocol/Voucher.ts'
import type { SessionRecord } from '../store/voucher-store.ts'
import { gasPerSettlement } from './small-settlements.ts'

/** Half of what one transaction may use under EIP-7825. */
const gasPerBatch = 8_000_000n
/** What the contract lets an ERC-1271 wallet spend on its answer. */
const gasPerWallet = 500_000n

const keyPrefix = 'settle:'

/** The nonce queue also carries x402 payments, of which a busy node always has some pending. */
export function isSettlement(key: string): boolean {
  return key.startsWith(keyPrefix)
}

export function voucherOf({ session, served, signature = '0x' }: SessionRecord): Voucher.Signed {
  return { sessionId: session.id, cumulativeAmount: served, signature }
}

/** Hands the records' vouchers to the sender in as few transactions as fit, and returns the last one's key. */
export async function sendBatches(
  chain: Chain,
  sender: Sender,
  records: readonly SessionRecord[],
): Promise<string> {
  const batches: { gas: bigint; vouchers: Voucher.Signed[] }[] = []
  for (const record of records) {
    const gas = gasPerSettlement + (record.revocable ? gasPerWallet : 0n)
    const last = batches.at(-1)
    if (last && last.gas + gas <= gasPerBatch) {
      last.gas += gas
      last.vouchers.push(voucherOf(record))
    } else batches.push({ gas, vouchers: [voucherOf(record)] })
  }
  let key = ''
  for (const { vouchers } of batches) {
    const [only] = vouchers
    const call =
      only && vouchers.length === 1
        ? Sessions.settleCall(chain, only)
        : Sessions.settleBatchCall(chain, vouchers)
    key = keyPrefix + randomUUID()
    await sender.send({ key, ...call })
  }
  return key
}
