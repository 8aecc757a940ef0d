import { type Address, zeroAddress } from 'viem'
import { rpc } from '../_trpc/browser.tsx'

/** The ETH that a hot key will be sent: a first fill for one that is yet to be made. */
export async function gasFor(hotKey: Address | undefined): Promise<bigint> {
  const { isLow, topUp } = await rpc.operate.fuel.query({ address: hotKey ?? zeroAddress })
  return isLow || !hotKey ? topUp : 0n
}
