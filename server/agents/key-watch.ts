import type { Address } from 'viem'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import type { Chain } from '../../sdk/chain/Chain.ts'
import { repeat } from '../../sdk/client/timing.ts'

type Terms = Awaited<ReturnType<typeof Budgets.terms>>

export interface KeyWatch {
  /** The key's terms as they were at most a second ago. */
  terms(): Promise<Terms>
  stop(): void
}

const oldestMs = 1000
const pollMs = 400

/** Rereads a key after each new block, while its run waits for other things, so that steps seldom wait for it. */
export function watchKey(chain: Chain, account: Address, key: Address): KeyWatch {
  let last: { at: number; block?: bigint; terms?: Terms } = { at: 0 }
  let reading: Promise<Terms> | undefined

  async function read(): Promise<Terms> {
    const at = Date.now() - pollMs
    // All of a worker's runs share this request, through the client's cache.
    const block = await chain.client.getBlockNumber({ cacheTime: pollMs })
    last = { at, block, terms: block === last.block ? last.terms : await Budgets.terms(chain, account, key) }
    return last.terms
  }

  function refresh(): Promise<Terms> {
    reading ??= read().finally(() => {
      reading = undefined
    })
    return reading
  }

  return {
    async terms() {
      // A reading that is under way may itself have begun too long ago.
      const asked = Date.now()
      while (last.at < asked - oldestMs) await refresh()
      return last.terms
    },
    stop: repeat(pollMs, refresh),
  }
}
