import { type Address, encodeFunctionData, zeroAddress } from 'viem'
import type { Service } from '../protocol/Service.ts'
import type * as Chain from './Chain.ts'
import { abi } from './generated/ServiceRegistry.ts'

/** The part of a service that its operator writes. */
export type Fields = Omit<Service, 'id' | 'operator' | 'active'>

function contract({ deployment }: Chain.Chain): { address: Address; abi: typeof abi } {
  return { address: deployment.contracts.serviceRegistry, abi }
}

/** Undefined when there is no such service. Throws when the chain can't be reached. */
export async function get(chain: Chain.Chain, id: bigint): Promise<Service | undefined> {
  const { operator, active, listing } = await chain.client.readContract({
    ...contract(chain),
    functionName: 'getService',
    args: [id],
  })
  return operator === zeroAddress ? undefined : { id, operator, active, ...listing }
}

/** Ids run from 1 to this. */
export function count(chain: Chain.Chain): Promise<bigint> {
  return chain.client.readContract({ ...contract(chain), functionName: 'serviceCount' })
}

/** Oldest first, delisted ones too. */
export async function ofOperator(chain: Chain.Chain, operator: Address): Promise<Service[]> {
  const read = { ...contract(chain), functionName: 'servicesOf', args: [operator] } as const
  const services = await Promise.all((await chain.client.readContract(read)).map((id) => get(chain, id)))
  return services.filter((service) => service !== undefined)
}

export function listCall(chain: Chain.Chain, fields: Fields): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'list', args: [fields] })
  return { to: contract(chain).address, data }
}

/** Open sessions keep the price that they opened at. */
export function updateCall(chain: Chain.Chain, id: bigint, fields: Fields): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'update', args: [id, fields] })
  return { to: contract(chain).address, data }
}

export function setActiveCall(chain: Chain.Chain, id: bigint, active: boolean): Chain.Call {
  const data = encodeFunctionData({ abi, functionName: 'setActive', args: [id, active] })
  return { to: contract(chain).address, data }
}
