import type { Hex } from 'viem'
import type { Crypto } from '../../sdk/protocol/Crypto.ts'
import * as DelegationChain from '../../sdk/protocol/DelegationChain.ts'
import type { Database } from '../database.ts'
import { grantFor } from '../delegations/grants.ts'
import type { Agent } from '../generated/client.ts'

/** The delegation that the agent's key names on the chain, or if it names none, the one that was imported. */
export async function delegationOf(
  db: Database,
  crypto: Crypto,
  agent: Agent,
  named: Hex | undefined,
): Promise<DelegationChain.DelegationChain | undefined> {
  const imported = agent.delegation ? DelegationChain.verify(crypto, JSON.parse(agent.delegation)) : undefined
  if (!named || imported?.root.id === named.slice(2)) return imported
  const kept = await grantFor(db, named.slice(2), agent.bitcoinAddress)
  // It may have scopes that no node takes. Its page must still show, and the stamper says what is wrong.
  return kept && DelegationChain.verify(crypto, kept, 'permissive')
}
