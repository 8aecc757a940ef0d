import { join } from 'node:path'
import { type Address, type Hex, hexToBytes } from 'viem'
import { generatePrivateKey } from 'viem/accounts'
import * as z from 'zod'
import * as Budgets from '../chain/Budgets.ts'
import * as Chain from '../chain/Chain.ts'
import * as Keys from '../chain/Keys.ts'
import * as Bip322 from '../protocol/Bip322.ts'
import * as Crypto from '../protocol/Crypto.ts'
import * as Deployment from '../protocol/Deployment.ts'
import type * as Market from '../protocol/Market.ts'
import * as Link from '../protocol/Pairing.ts'
import * as Wire from '../protocol/Wire.ts'
import { readText, writePrivate } from '../system/home.ts'

const format = 1

const secret = z.custom<Hex>((key) => typeof key === 'string' && /^0x[0-9a-f]{64}$/.test(key))

const schema = z.object({
  format: z.literal(format),
  market: z.url(),
  /** Pinned when the pairing starts. Nothing that the market says later changes where money goes. */
  deployment: Deployment.schema,
  facilitator: z.url(),
  sessionKey: secret,
  /** The Bitcoin key that signs actions, if the owner delegates to it. */
  agentKey: secret,
  /** No block before this one holds the grant. */
  fromBlock: Wire.uint256,
  /** The account that granted the key. Its absence means that the owner has yet to approve. */
  account: Deployment.address.optional(),
  /** The only account whose grant counts, when the owner was named. */
  expectedAccount: Deployment.address.optional(),
  /** The throwaway owner of a demo budget, on the local chain alone. */
  demoOwnerKey: secret.optional(),
})

/** This machine's tie to one market and one budget. */
export type Pairing = z.output<typeof schema>

export type Granted = Pairing & { account: Address }

function pathIn(home: string): string {
  return join(home, 'pairing.json')
}

export function loadPairing(home: string): Pairing | undefined {
  const path = pathIn(home)
  const text = readText(path)
  if (text === undefined) return undefined
  // A parser's own message would quote the file, keys and all.
  const stored = Crypto.attempt((): { format?: unknown } => JSON.parse(text))
  if (typeof stored?.format === 'number' && stored.format > format) {
    throw new Error(`${path} has format ${stored.format}, from a newer Farebox. Update this one.`)
  }
  const parsed = schema.safeParse(stored)
  if (parsed.success) return parsed.data
  throw new Error(`${path} is damaged. Restore it, or move it away and run "farebox connect" for a new key.`)
}

export function savePairing(home: string, pairing: Pairing): void {
  writePrivate(pathIn(home), toText(pairing), 'replace')
}

function toText(pairing: Pairing): string {
  return `${JSON.stringify(z.encode(z.object({ fromBlock: Wire.uint256 }).loose(), pairing), null, 2)}\n`
}

/** Makes keys for a market. Keys that are replaced are kept, as they may still have sessions open. */
export async function startPairing(
  home: string,
  market: string,
  info: Market.Info,
  replaced?: Pairing,
): Promise<Pairing> {
  const { deployment, facilitator } = info
  if (!facilitator) throw new Error(`The market at ${market} has no facilitator, so it can't serve budgets.`)
  const pairing: Pairing = {
    format,
    market,
    deployment,
    facilitator,
    sessionKey: generatePrivateKey(),
    agentKey: generatePrivateKey(),
    fromBlock: await Chain.connect(deployment).client.getBlockNumber(),
  }
  if (replaced) writePrivate(join(home, 'retired', `${keyOf(replaced)}.json`), toText(replaced), 'replace')
  writePrivate(pathIn(home), toText(pairing), replaced ? 'replace' : 'keep')
  return loadPairing(home) ?? pairing
}

export function keyOf({ sessionKey }: Pairing, crypto = Crypto.portable): Address {
  return Keys.account(crypto, sessionKey).address
}

export function agentOf({ agentKey }: Pairing, crypto = Crypto.portable): Bip322.Signer {
  return Bip322.signer(crypto, hexToBytes(agentKey))
}

/** Where the owner approves the budget, and later raises it. */
export function linkOf(
  pairing: Pairing,
  limits: Omit<Link.Request, 'key' | 'agent'> = {},
  crypto = Crypto.portable,
): string {
  return Link.toLink(pairing.market, {
    key: keyOf(pairing, crypto),
    agent: agentOf(pairing, crypto).address,
    ...limits,
  })
}

/** After this many blocks with no grant, the place that the search has reached is saved. */
const longSearch = 1000n
/** Blocks this near the head are read again, in case they are replaced. */
const unsettledBlocks = 64n

/** Looks on the chain for the owner's approval, and pins the first account that gave one. */
export async function findGrant(home: string, pairing: Pairing): Promise<Granted | undefined> {
  if (pairing.account) return { ...pairing, account: pairing.account }
  const chain = Chain.connect(pairing.deployment)
  const head = await chain.client.getBlockNumber()
  const wanted = { key: keyOf(pairing), account: pairing.expectedAccount }
  const account = await Budgets.grantor(chain, wanted, pairing.fromBlock, head)
  const stored = loadPairing(home)
  const isStale = head - pairing.fromBlock > longSearch
  if (stored?.sessionKey === pairing.sessionKey && !stored.account && (account || isStale)) {
    savePairing(home, account ? { ...stored, account } : { ...stored, fromBlock: head - unsettledBlocks })
  }
  return account && { ...pairing, account }
}
