import type { Address, LocalAccount } from 'viem'
import { assertDeployed, type Chain } from '../../sdk/chain/Chain.ts'
import { abi } from '../../sdk/chain/generated/PaymentManager.ts'
import * as Operators from '../../sdk/chain/Operators.ts'
import * as Services from '../../sdk/chain/Services.ts'
import type { Service } from '../../sdk/protocol/Service.ts'
import type { Settings } from '../settings.ts'

/** The operator whom the hot key settles for, once it is clear that this node could serve and be paid. */
export async function findOperator(chain: Chain, hotKey: LocalAccount, settings: Settings): Promise<Address> {
  await assertDeployed(chain)
  const { contracts } = chain.deployment
  const [operator, timeout] = await Promise.all([
    Operators.ofHotKey(chain, hotKey.address),
    chain.client.readContract({ address: contracts.paymentManager, abi, functionName: 'inactivityTimeout' }),
  ])
  if (!operator)
    throw new Error(
      `${hotKey.address} is not the hot key of any registered operator. "farebox sell" registers one.`,
    )
  if (settings.settleMarginSeconds >= timeout) {
    throw new Error(
      `settleMarginSeconds must be less than a session's life of ${timeout} s, or no call could start.`,
    )
  }
  return operator
}

export async function readListing(chain: Chain, operator: Address, id: bigint): Promise<Service> {
  const service = await Services.get(chain, id)
  if (!service) throw new Error(`Service ${id} is not in the registry.`)
  if (service.operator !== operator) {
    throw new Error(
      `Service ${id} belongs to ${service.operator}, but this node's hot key settles for ${operator}.`,
    )
  }
  return service
}
