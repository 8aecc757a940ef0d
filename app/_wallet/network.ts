import type { Chain as Network } from 'viem'
import { base, baseSepolia } from 'viem/chains'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'

/** The deployment's chain, as a wallet is asked to add it. */
export function chainOf(deployment: Deployment.Deployment): Network {
  const network = Chain.createClient(deployment).chain as Network
  const known = [base, baseSepolia].find(({ id }) => id === network.id)
  return {
    ...network,
    name: Deployment.isLocal(deployment) ? 'Farebox local chain' : (known?.name ?? network.name),
  }
}

export function facilitatorUrl({ sponsors }: { sponsors: boolean }): string | undefined {
  return sponsors ? `${location.origin}/api/facilitator` : undefined
}
