import * as Chain from '../../sdk/chain/Chain.ts'
import * as Facilitator from '../../sdk/chain/Facilitator.ts'
import * as Reverts from '../../sdk/chain/Reverts.ts'
import type { Wallet } from './connection.ts'

export interface Tools {
  chain: Chain.Chain
  /** Sends on its own gas. The dialog shows each of its transactions as pending, and waits for it. */
  wallet: Wallet
  /** The same wallet, for signatures. */
  signer: Chain.Signer
  facilitator: Facilitator.Client | undefined
  /** Shows the facilitator's transaction as pending, waits for it, and throws if it failed. */
  land(outcome: Facilitator.Outcome): Promise<void>
}

export interface Step {
  label: string
  run(tools: Tools): Promise<unknown>
}

/** One transaction on the wallet's own gas. */
export function sendStep(label: string, call: (chain: Chain.Chain) => Chain.Call): Step {
  return { label, run: ({ chain, wallet }) => Chain.send(chain, wallet, call(chain)) }
}

/** The marketplace pays the gas when it can. A revocation must not depend on that, so else the wallet does. */
export function sponsoredStep(
  label: string,
  sponsored: (facilitator: Facilitator.Client, signer: Chain.Signer) => Promise<Facilitator.Outcome>,
  ownGas: (chain: Chain.Chain, signer: Chain.Signer) => Chain.Call | Promise<Chain.Call>,
): Step {
  return {
    label,
    async run({ chain, wallet, signer, facilitator, land }) {
      const outcome =
        facilitator &&
        (await sponsored(facilitator, signer).catch((error: unknown) => {
          if (!(error instanceof Facilitator.RefusedError && [429, 503].includes(error.status))) throw error
        }))
      return outcome ? land(outcome) : Chain.send(chain, wallet, await ownGas(chain, signer))
    },
  }
}

/** A step that pays by signature, or else by plain transactions when USDC won't take this wallet's signatures. */
export function payingStep({ label, run }: Step, unsigned: Step['run']): Step {
  return {
    label,
    run: (tools) =>
      run(tools).catch((error: unknown) => {
        if (!Reverts.isRefusedSignature(error)) throw error
        return unsigned(tools)
      }),
  }
}
