import { rmSync } from 'node:fs'
import { join } from 'node:path'
import * as Budgets from '../chain/Budgets.ts'
import * as Chain from '../chain/Chain.ts'
import { createStamper, type Stamper } from '../client/stamper.ts'
import { attempt, type Crypto } from '../protocol/Crypto.ts'
import * as DelegationChain from '../protocol/DelegationChain.ts'
import * as Deployment from '../protocol/Deployment.ts'
import * as Envelope from '../protocol/Envelope.ts'
import { Refusal } from '../protocol/Refusal.ts'
import { findDelegation } from '../relays/lookup.ts'
import { parseRelayUrls } from '../relays/urls.ts'
import { openHomeAuditLog } from '../system/audit-log.ts'
import { readText, writePrivate } from '../system/home.ts'
import { loadNativeCrypto } from '../system/native-crypto.ts'
import { openWebSocket } from '../system/web-socket.ts'
import { marketDelegation } from './market.ts'
import { agentOf, type Granted, keyOf, type Pairing } from './pairing.ts'

function pathOf(home: string, pairing: Pairing, crypto: Crypto): string {
  return join(home, 'delegations', `${agentOf(pairing, crypto).address}.json`)
}

function saveDelegation(
  home: string,
  pairing: Pairing,
  chain: DelegationChain.DelegationChain,
  crypto: Crypto,
): void {
  const { address } = agentOf(pairing, crypto)
  if (chain.leaf.agent !== address) {
    throw new Refusal(
      'E_AGENT_MISMATCH',
      `The delegation is for ${chain.leaf.agent}, but this machine's agent is ${address}.`,
    )
  }
  writePrivate(pathOf(home, pairing, crypto), Envelope.toFile(DelegationChain.toWire(chain)), 'replace')
}

export function savedDelegation(
  home: string,
  pairing: Pairing,
  crypto: Crypto,
): DelegationChain.DelegationChain | undefined {
  const path = pathOf(home, pairing, crypto)
  const text = readText(path)
  try {
    return text === undefined
      ? undefined
      : DelegationChain.verify(
          crypto,
          attempt(() => JSON.parse(text)),
        )
  } catch (cause) {
    throw new Error(`${path}: ${(cause as Error).message} Run "farebox connect --delegation FILE" again.`, {
      cause,
    })
  }
}

async function namedByBudget(pairing: Granted): Promise<string | undefined> {
  const key = keyOf(pairing, await loadNativeCrypto())
  const budget = await Budgets.get(Chain.connect(pairing.deployment), pairing.account, key)
  return budget?.limits.delegationId?.slice(2)
}

/** Takes a delegation that a person gave, unless the budget would pay for no call under it. */
export async function adoptDelegation(
  home: string,
  pairing: Granted,
  value: unknown,
): Promise<DelegationChain.DelegationChain> {
  const crypto = await loadNativeCrypto()
  const chain = DelegationChain.verify(crypto, value)
  DelegationChain.assertNotEnded(chain, Date.now())
  const named = await namedByBudget(pairing)
  if (named && named !== chain.root.id) {
    throw new Refusal(
      'E_DELEGATION_MISMATCH',
      `The budget pays only under delegation ${named}, not ${chain.root.id}.`,
    )
  }
  saveDelegation(home, pairing, chain, crypto)
  return chain
}

/** Forgets a delegation that a person gave. One that the budget names is its owner's to remove. */
export async function dropDelegation(home: string, pairing: Granted): Promise<void> {
  const named = await namedByBudget(pairing)
  if (named) {
    throw new Refusal(
      'E_DELEGATION_MISMATCH',
      `The budget pays only under delegation ${named}, and only its owner can change that.`,
    )
  }
  rmSync(pathOf(home, pairing, await loadNativeCrypto()), { force: true })
}

/**
 * The stamper of the saved delegation, or of the one that the budget names, fetched from the market or its relays.
 * Without that one the client can still settle and report, and it refuses to pay.
 */
export async function openStamper(home: string, pairing: Granted): Promise<Stamper | undefined> {
  const { deployment } = pairing
  const crypto = await loadNativeCrypto()
  const named = await namedByBudget(pairing).catch(() => undefined)
  let chain = savedDelegation(home, pairing, crypto)
  if (named && chain?.root.id !== named) {
    const relays = { urls: parseRelayUrls(deployment.relays), connect: openWebSocket, crypto }
    const left = await marketDelegation(pairing.market, named, agentOf(pairing, crypto))
    const verified = attempt(() => DelegationChain.verify(crypto, left))
    const found = verified?.root.id === named ? verified : await findDelegation(relays, named)
    if (found?.leaf.agent === agentOf(pairing, crypto).address) {
      saveDelegation(home, pairing, found, crypto)
      chain = found
    }
  }
  if (!chain) return undefined
  // Only a buyer under a delegation waits for undici to load, and only once it calls.
  let guarded: Promise<typeof fetch> | undefined
  const loadFetch = async (): Promise<typeof fetch> =>
    (await import('../system/guarded-fetch.ts')).guardedFetch({
      allowLoopback: Deployment.allowsLoopback(deployment),
    })
  return createStamper({
    chain: DelegationChain.toWire(chain),
    signer: agentOf(pairing, crypto),
    crypto,
    async fetch(url, init) {
      guarded ??= loadFetch()
      return (await guarded)(url, init)
    },
    audit: openHomeAuditLog(home),
  })
}
