import { randomUUID } from 'node:crypto'
import { type Address, type Hex, parseEther } from 'viem'
import { setBalance } from 'viem/actions'
import * as Token from '../../sdk/chain/Token.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { Refusal } from './refusal.ts'
import type { Submission } from './relay.ts'
import { type Relayer, simulateCall } from './simulation.ts'

const usdc = 100_000_000n
const gasMoney = parseEther('1')

/** Mints $100, and brings the address up to 1 ETH. */
export function faucet(relayer: Relayer, address: Address): Submission {
  const { chain } = relayer
  return async () => {
    if (!Deployment.isLocal(chain.deployment)) throw new Refusal(404, 'Only the local chain has a faucet.')
    if ((await chain.client.getBalance({ address })) < gasMoney) {
      await setBalance(
        chain.client.extend(() => ({ mode: 'anvil' as const })),
        { address, value: gasMoney },
      )
    }
    const { to, data } = Token.mintCall(chain, address, usdc)
    const simulate = (): ReturnType<typeof simulateCall> => simulateCall(relayer, { to, data: data as Hex })
    return { subject: `faucet:${randomUUID()}`, payer: address, simulate }
  }
}
