import type { Address } from 'viem'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Operators from '../../sdk/chain/Operators.ts'
import * as Services from '../../sdk/chain/Services.ts'
import { pause } from '../../sdk/client/timing.ts'
import { rpc } from '../_trpc/browser.tsx'
import { Failure } from '../_wallet/failure.ts'
import type { Step } from '../_wallet/steps.ts'

/** Asks until `isSo`, for up to two minutes. */
export async function until(isSo: () => Promise<boolean>, late: () => Failure): Promise<void> {
  for (const deadline = Date.now() + 120_000; !(await isSo()); ) {
    if (Date.now() > deadline) throw late()
    await pause(500)
  }
}

/** Changes some of a listing, and keeps the rest as the chain has it now. */
export function updateStep(label: string, id: bigint, changes: Partial<Services.Fields>): Step {
  return {
    label,
    async run({ chain, wallet }) {
      const listing = await Services.get(chain, id)
      if (!listing) throw new Failure('It is not in the registry', 'Nothing was sent. Reload the page.')
      await Chain.send(chain, wallet, Services.updateCall(chain, id, { ...listing, ...changes }))
    },
  }
}

/** Tops up a hot key that is low, so that doing it again sends nothing. */
export function gasStep(label: string, hotKey: () => Address): Step {
  return {
    label,
    async run({ chain, wallet }) {
      const { isLow, topUp } = await rpc.operate.fuel.query({ address: hotKey() })
      if (isLow) await Chain.send(chain, wallet, { to: hotKey(), value: topUp })
    },
  }
}

/** The server consents only when no other node of the operator's would be left with vouchers. */
export function hostedKeyStep(hotKey: () => Address): Step {
  return {
    label: 'Let the hosted node settle for you',
    async run({ chain, wallet, signer }) {
      const operator = await Operators.get(chain, signer.address)
      if (!operator || operator.hotKey === hotKey()) return
      await Chain.send(
        chain,
        wallet,
        Operators.setHotKeyCall(chain, hotKey(), await rpc.hosting.consent.mutate()),
      )
    },
  }
}
