import type { Address } from 'viem'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Facilitator from '../../sdk/chain/Facilitator.ts'
import type { Site } from '../_shell/site.tsx'

/** Test USDC and gas. The facilitator refuses off the local chain. */
export async function drawTestMoney({ deployment }: Site, address: Address): Promise<void> {
  const facilitator = Facilitator.client(Chain.connect(deployment), { url: '/api/facilitator' })
  const { status, reason } = await facilitator.wait(await facilitator.faucet(address))
  if (status !== 'confirmed') throw new Error(`The faucet gave nothing. ${reason}`)
}
