import type { Address } from 'viem'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import * as Budgets from '../chain/Budgets.ts'
import * as Chain from '../chain/Chain.ts'
import * as Facilitator from '../chain/Facilitator.ts'
import * as Token from '../chain/Token.ts'
import { pause } from '../client/timing.ts'
import * as Amount from '../protocol/Amount.ts'
import * as Deployment from '../protocol/Deployment.ts'
import type * as Market from '../protocol/Market.ts'
import type * as Link from '../protocol/Pairing.ts'
import { openBuyer } from './buyer.ts'
import { marketInfo, marketOrigin } from './market.ts'
import {
  findGrant,
  type Granted,
  keyOf,
  linkOf,
  loadPairing,
  type Pairing,
  savePairing,
  startPairing,
} from './pairing.ts'

type Suggestion = Omit<Link.Request, 'key' | 'agent'>

export interface ConnectOptions {
  home: string
  /** Needed only the first time, and to change markets. */
  market?: string
  /** The only wallet whose approval counts. Without it, whoever sees the link and grants the key first is the owner. */
  owner?: Address
  limits: Suggestion
  demo: boolean
  say(line: string): void
  /** Sends the owner to the page where they approve the budget. */
  ask(link: string): Promise<void>
}

const defaultBudget = 5_000_000n
const demoLife = 30 * 86_400
const longestWait = 30 * 60_000

/** Pairs this machine with a budget, or changes the one that it has. It is safe to stop and to run again. */
export async function connect(options: ConnectOptions): Promise<Granted> {
  const { home, limits, demo, say } = options
  if (Object.values(limits).includes(0n))
    throw new Error('A budget, daily cap or top price must be more than $0.')
  if (demo && options.owner) throw new Error('A demo budget has a throwaway owner, so leave out --owner.')
  const pairing = await expecting(options, await pairingFor(options))
  const before = await grantOf(home, pairing)
  const wantsChange = Object.values(limits).some((limit) => limit !== undefined)
  const isLive =
    before && before.budget.limits.expiresAt > (await Chain.now(Chain.connect(pairing.deployment)))
  if (isLive && (!wantsChange || meets(before.budget, limits))) {
    say(`The budget stays at ${describeLimits(before.budget)}. To add to it, give a higher --budget.`)
    return before.pairing
  }

  const suggestion = { ...limits, budget: limits.budget ?? before?.budget.limits.budget ?? defaultBudget }
  if (demo) await fundDemo(home, before?.pairing ?? pairing, suggestion, before?.budget)
  else await options.ask(linkOf(pairing, suggestion))
  for (const deadline = Date.now() + longestWait; Date.now() < deadline; await pause(demo ? 50 : 1000)) {
    const now = await grantOf(home, pairing).catch(() => undefined)
    if (!now || (before && describeLimits(now.budget) === describeLimits(before.budget))) continue
    const owner = await Budgets.ownerOf(Chain.connect(pairing.deployment), now.pairing.account)
    say(`${owner} approved ${describeLimits(now.budget)}.`)
    if (!demo && !options.owner)
      say('If that is not your wallet, run "farebox connect --owner YOUR_ADDRESS".')
    return now.pairing
  }
  throw new Error(
    'The budget was not approved within 30 minutes. The link stays good: run this again to go on waiting.',
  )
}

/** The pairing that is already here, unless its key is of no more use. */
async function pairingFor({ home, market: typed, demo, say }: ConnectOptions): Promise<Pairing> {
  const known = loadPairing(home)
  const market = typed === undefined ? known?.market : marketOrigin(typed)
  if (!market) throw new Error('Say which market to pair with: farebox connect --market URL')
  const info = await marketInfo(market)
  if (demo && !Deployment.isLocal(info.deployment)) {
    throw new Error(
      `--demo works only on the local chain, and ${market} is on chain ${info.deployment.chainId}.`,
    )
  }
  if (!known) return startPairing(home, market, info)

  const contractsOf = ({ chainId, contracts }: Deployment.Deployment): string =>
    JSON.stringify([chainId, contracts])
  let reason = 'it is for another market, or other contracts'
  // A market on this machine has several names, and its port may change.
  const isSameMarket = known.market === market || [known.market, market].every(Deployment.isLoopback)
  if (contractsOf(known.deployment) === contractsOf(info.deployment) && isSameMarket) {
    const renewed = {
      ...known,
      market,
      deployment: info.deployment,
      facilitator: info.facilitator ?? known.facilitator,
    }
    const chain = Chain.connect(info.deployment)
    const budget = known.account && (await Budgets.get(chain, known.account, keyOf(known)))
    const isGood = known.account
      ? budget && !budget.revoked
      : known.fromBlock <= (await chain.client.getBlockNumber())
    if (isGood && !(demo && known.account && !known.demoOwnerKey)) {
      savePairing(home, renewed)
      return renewed
    }
    reason = isGood ? 'it is not a demo key' : budget ? 'it was revoked' : 'the chain no longer knows it'
  }
  say(`Making a new key in place of ${keyOf(known)}, because ${reason}.`)
  return replace(home, market, info, known)
}

/** Makes a pairing wait for the named owner, with a new key if someone else has granted this one. */
async function expecting({ home, owner, say }: ConnectOptions, pairing: Pairing): Promise<Pairing> {
  if (!owner) return pairing
  const expectedAccount = await Budgets.accountOf(Chain.connect(pairing.deployment), owner)
  const isTaken = pairing.account !== undefined && pairing.account !== expectedAccount
  if (isTaken) say(`Making a new key in place of ${keyOf(pairing)}, because ${owner} did not grant it.`)
  const expectant = {
    ...(isTaken ? await replace(home, pairing.market, pairing, pairing) : pairing),
    expectedAccount,
  }
  savePairing(home, expectant)
  return expectant
}

async function replace(home: string, market: string, info: Market.Info, known: Pairing): Promise<Pairing> {
  await openBuyer(home)
    .then(({ client }) => client.settle())
    .catch(() => {})
  return startPairing(home, market, info, known)
}

async function grantOf(
  home: string,
  started: Pairing,
): Promise<{ pairing: Granted; budget: Budgets.Budget } | undefined> {
  const pairing = await findGrant(home, started)
  const budget =
    pairing && (await Budgets.get(Chain.connect(pairing.deployment), pairing.account, keyOf(pairing)))
  return pairing && budget && { pairing, budget }
}

function meets(
  { limits }: Budgets.Budget,
  { budget = limits.budget, dailyCap = budget, topPrice = budget }: Suggestion,
): boolean {
  return limits.budget === budget && limits.dailyCap === dailyCap && limits.maxPrice === topPrice
}

function describeLimits({ limits }: Budgets.Budget): string {
  const [budget, dailyCap, topPrice] = [limits.budget, limits.dailyCap, limits.maxPrice].map(Amount.format)
  const end =
    limits.expiresAt === Budgets.never
      ? 'with no expiry'
      : `until ${new Date(limits.expiresAt * 1000).toISOString()}`
  return `${budget}, at most ${dailyCap} a day and ${topPrice} a call, ${end}`
}

/** Plays the owner, with a throwaway key and the faucet's money. */
async function fundDemo(
  home: string,
  pairing: Pairing,
  { budget, dailyCap = budget, topPrice = budget }: Suggestion & { budget: bigint },
  before: Budgets.Budget | undefined,
): Promise<void> {
  const demoOwnerKey = pairing.demoOwnerKey ?? generatePrivateKey()
  savePairing(home, { ...pairing, demoOwnerKey })
  const owner = privateKeyToAccount(demoOwnerKey)
  const chain = Chain.connect(pairing.deployment)
  const facilitator = Facilitator.client(chain, { url: pairing.facilitator })
  const land = async (sent: Promise<Facilitator.Outcome>): Promise<void> => {
    const { status, reason } = await facilitator.wait(await sent)
    if (status === 'failed') throw new Error(`The demo budget could not be funded: ${reason}`)
  }
  const limits = {
    budget,
    dailyCap,
    maxPrice: topPrice,
    expiresAt: (await Chain.now(chain)) + demoLife,
    services: [],
    delegationId: undefined,
  }
  await land(facilitator.faucet(owner.address))
  const most = (before?.limits.budget ?? 0n) + (await Token.balance(chain, owner.address))
  if (budget > most)
    throw new Error(
      `The faucet's money covers a demo budget of ${Amount.format(most)} at most. Ask for less.`,
    )
  if (!before) return land(facilitator.grant(owner, keyOf(pairing), limits))
  if (budget > before.limits.budget)
    await land(facilitator.topUp(owner, keyOf(pairing), budget - before.limits.budget))
  await land(facilitator.setLimits(owner, keyOf(pairing), limits))
}
