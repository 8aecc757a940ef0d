import type { Address, Hex } from 'viem'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import { budgetFunder } from '../../sdk/client/budget-funder.ts'
import { type Client, createClient } from '../../sdk/client/client.ts'
import { createStamper, type Stamper } from '../../sdk/client/stamper.ts'
import * as BitcoinKey from '../../sdk/protocol/BitcoinKey.ts'
import * as DelegationChain from '../../sdk/protocol/DelegationChain.ts'
import type { Agent } from '../generated/client.ts'
import { unseal } from '../secrets.ts'
import { delegationOf } from './delegation.ts'
import { postgresJournal } from './journal.ts'
import { watchKey } from './key-watch.ts'
import { Stop } from './stop.ts'
import type { Workshop } from './workshop.ts'

/** One run's means to pay. */
export interface Purse {
  client: Client
  stamper: Stamper | undefined
  /** The key's limits, at most a second old. Throws `Stop` once the agent may make no more calls. */
  limits(): Promise<Budgets.Limits>
  /** Whether the agent's other runs hold money that they will give back. */
  isLentOut(): Promise<boolean>
  stop(): void
}

export async function openPurse(workshop: Workshop, agent: Agent, runId: string): Promise<Purse> {
  const { env, db, chain, crypto } = workshop
  const [account, key] = [agent.account as Address, agent.key as Address]
  const secret = (column: 'sessionSecret' | 'bitcoinSecret'): string =>
    unseal(env, ['Agent', agent.id, column], agent[column])

  const named = (await Budgets.terms(chain, account, key))?.limits.delegationId
  const delegation = await delegationOf(db, crypto, agent, named)
  const stamper =
    delegation &&
    createStamper({
      chain: DelegationChain.toWire(delegation),
      signer: BitcoinKey.parse(crypto, secret('bitcoinSecret')),
      crypto,
      fetch: workshop.fetchNode,
    })

  const deployment = { ...env.deployment, rpc: env.rpc }
  const facilitator = `${env.origin}/api/facilitator`
  const client = createClient({
    deployment,
    funder: budgetFunder({ deployment, account, key: secret('sessionSecret') as Hex, facilitator }),
    // A run has sessions of its own, so its bill is exact. Runs share the key's turn and whom they avoid.
    journal: postgresJournal(workshop.pool, (entry) =>
      /^(?:lease|avoided)\//.test(entry) ? agent.id : runId,
    ),
    fetch: workshop.post,
    crypto,
    stamper,
  })

  const watch = watchKey(chain, account, key)

  return {
    client,
    stamper,
    // Vouchers stay good after a key has ended, so nothing but this stops an open session from being used.
    async limits() {
      const terms = await watch.terms()
      if (!terms) throw new Stop('failed', 'This agent has no budget yet. Grant it one on its page.')
      const { limits, revoked } = terms
      if (revoked) throw new Stop('failed', "The agent's key was revoked.")
      if (limits.expiresAt * 1000 <= Date.now()) throw new Stop('failed', "The agent's budget has expired.")
      if (limits.delegationId && limits.delegationId !== stamper?.delegationId) {
        throw new Stop(
          'failed',
          "The budget pays only under a delegation that the agent lacks. Import it on the agent's page.",
        )
      }
      return limits
    },
    stop() {
      watch.stop()
      client.stop()
    },
    async isLentOut() {
      const others = { agentId: agent.id, id: { not: runId }, holder: { not: null } }
      if ((await db.agentRun.count({ where: others })) === 0) return false
      return ((await Budgets.get(chain, account, key))?.locked ?? 0n) > 0n
    },
  }
}
