import { randomUUID } from 'node:crypto'
import type { Address } from 'viem'
import type { Chain } from '../../sdk/chain/Chain.ts'
import type { Sender } from '../../sdk/chain/Sender.ts'
import * as Tills from '../../sdk/chain/Tills.ts'
import * as Token from '../../sdk/chain/Token.ts'
import { gasPerSettlement, type SmallSettlements } from '../settler/small-settlements.ts'

export interface TillParts {
  chain: Chain
  operator: Address
  sender: Sender
  small: SmallSettlements
  /** Those that the node's services take. */
  assets(): Address[]
}

/** Forwards money that reached the operator's till without the node, once there is enough to be worth the gas. */
export async function emptyTill({ chain, operator, sender, small, assets }: TillParts): Promise<void> {
  if (!(await sender.isIdle((key) => key.startsWith('till:')))) return
  const till = Tills.addressOf(chain.deployment, operator)
  for (const asset of new Set(assets())) {
    const held = await Token.balance(chain, till, asset)
    if (held === 0n || !small.isWorthItsGas(held, gasPerSettlement, await chain.client.getGasPrice()))
      continue
    await sender.send({ key: `till:${randomUUID()}`, ...Tills.forwardCall(chain, operator, asset) })
  }
}
