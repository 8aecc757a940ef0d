import { budgetFunder } from '../client/budget-funder.ts'
import type { Client } from '../client/client.ts'
import type { Stamper } from '../client/stamper.ts'
import type { Timing } from '../client/timing.ts'
import { createNodeClient } from '../node-client.ts'
import { homeFolder } from '../system/home.ts'
import { loadNativeCrypto } from '../system/native-crypto.ts'
import { openStamper } from './delegation.ts'
import { findGrant, type Granted, linkOf, loadPairing, type Pairing } from './pairing.ts'

/** A paying client on the budget that this machine is paired with. */
export interface Buyer {
  pairing: Granted
  client: Client
  stamper?: Stamper
  /** Where the owner changes the budget. */
  link: string
}

export async function openBuyer(home = homeFolder(), timing?: Partial<Timing>): Promise<Buyer> {
  const started = loadPairing(home)
  const pairing = started && (await findGrant(home, started))
  if (!pairing) throw new UnpairedError(started)
  const { deployment, facilitator, account, sessionKey } = pairing
  const crypto = await loadNativeCrypto()
  const funder = budgetFunder({ deployment, facilitator, account, key: sessionKey, crypto })
  const stamper = await openStamper(home, pairing)
  const client = await createNodeClient({ deployment, funder, home, timing, stamper })
  return { pairing, client, stamper, link: linkOf(pairing, {}, crypto) }
}

export class UnpairedError extends Error {
  override readonly name = 'UnpairedError'

  constructor(pairing: Pairing | undefined) {
    super(
      pairing
        ? `There is no budget yet, and nothing was charged. Its owner must approve one at ${linkOf(pairing)} and then this will work.`
        : 'This machine is not paired with a market. Run "farebox connect --market URL".',
    )
  }
}
