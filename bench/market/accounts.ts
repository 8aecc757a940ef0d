import assert from 'node:assert/strict'
import type { Address } from 'viem'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import * as Services from '../../sdk/chain/Services.ts'
import * as Stakes from '../../sdk/chain/Stakes.ts'
import type { Service } from '../../sdk/protocol/Service.ts'
import type * as Voucher from '../../sdk/protocol/Voucher.ts'
import { templates } from '../../server/agents/templates.ts'
import { requireHosted, tokenOf } from '../../server/hosting/hosted-node.ts'
import { type Person, person } from '../../test/chain.ts'
import { grant, newKey, type TestGrant } from '../../test/delegation.ts'
import { Browser } from './browser.ts'
import type { Trader } from './fill.ts'
import type { Stage } from './stage.ts'

/** How much of each thing an account has. The heavy one is near every limit. */
export const sizes = {
  ordinary: { keys: 2, stakes: 1, grants: 3, models: 1, agents: 2, runs: 10, steps: 3 },
  heavy: { keys: 25, stakes: 20, grants: 950, models: 15, agents: 95, runs: 500, steps: 100 },
}

export const spec = (templates.table ?? assert.fail()).draft
export const model = {
  provider: 'anthropic',
  url: 'https://model.test',
  name: 'large',
  apiKey: 'key',
} as const

export interface Owner extends Trader {
  kind: keyof typeof sizes
  person: Person
  /** The delegation that `key` pays under. */
  granted: TestGrant
}

export interface Account extends Owner {
  size: (typeof sizes)['heavy']
  browser: Browser
  /** The router in this process, for what is done around a timed request. */
  api: ReturnType<Stage['as']>
  agent: { id: string; token: string; delegation: string }
  /** It has no budget, so the worker ends its runs at once. */
  spareAgent: { id: string; token: string }
  runId: string
  listing: Service
  node: { url: string; token: string }
  /** Of an open session. */
  voucher: Voucher.Signed
}

export async function newOwner({ chain }: Stage, kind: Owner['kind']): Promise<Owner> {
  const [owner, granted] = [await chain.buyer(), grant()]
  const { address } = owner
  const account = await Budgets.accountOf(chain, address)
  return {
    kind,
    person: owner,
    granted,
    address,
    account,
    key: person().address,
    delegationId: granted.delegationId,
  }
}

/** Gives an owner, whose hosted service is live, everything else that an account can have, and signs them in. */
export async function furnish(stage: Stage, owner: Owner, operators: Address[]): Promise<Account> {
  const { chain, db, env } = stage
  const { person: wallet, address, key, delegationId, granted } = owner
  const [size, api, browser] = [sizes[owner.kind], stage.as(wallet), new Browser(env.origin)]
  await chain.budget({ owner: wallet, key: { ...person(), address: key }, delegationId })
  for (let count = 1; count < size.keys; count++) await chain.budget({ owner: wallet })
  for (const operator of operators.slice(0, size.stakes))
    await Stakes.add(chain, wallet, operator, 1_000_000n)
  for (let count = 0; count < size.models; count++) await api.models.add(model)

  await api.delegations.save({ chain: granted.wire, name: 'Laptop', key })
  await db.$executeRaw`
    INSERT INTO "Grant" (owner, id, links, agent, record) SELECT owner, id || n, ARRAY[id || n], agent || n, record
    FROM "Grant", generate_series(2, ${size.grants}::int) n WHERE owner = ${address}`

  const [listing = assert.fail(`${address} has no listing`)] = await Services.ofOperator(chain, address)
  const session = await chain.session({ buyer: wallet, service: listing })
  await (await browser.prepareSignIn(wallet))()
  return {
    ...owner,
    ...(await buildAgents(stage, owner)),
    size,
    browser,
    api,
    listing,
    node: { url: listing.endpoint, token: tokenOf(env, await requireHosted(db, address)) },
    voucher: await chain.voucher(wallet, session.id, listing.pricePerCall),
  }
}

async function buildAgents(
  stage: Stage,
  { kind, person, address }: Owner,
): Promise<Pick<Account, 'agent' | 'spareAgent' | 'runId'>> {
  const [{ db }, size, { agents }] = [stage, sizes[kind], stage.as(person)]
  const id = await agents.create({ spec })
  const spare = await agents.duplicate({ id })
  for (let count = 2; count < size.agents; count++) await agents.duplicate({ id })
  const { key, bitcoinAddress } = await agents.get({ id })
  await stage.chain.budget({ owner: person, key: { ...person, address: key } })
  const delegation = JSON.stringify(grant({ agent: { ...newKey(), address: bitcoinAddress } }).wire)
  await agents.setDelegation({ id, file: delegation })

  await db.$executeRaw`
    INSERT INTO "AgentRun" (id, "agentId", trigger, spec, input, state, outcome, answer, spent, "createdAt", "endedAt")
    SELECT gen_random_uuid(), id, 'http', spec, '"input"', 'ended', 'succeeded', '"answer"', 3000, at, at
    FROM "Agent", LATERAL (SELECT localtimestamp - n * interval '1 hour' AS at FROM generate_series(1, ${size.runs}::int) n) times
    WHERE owner = ${address}`
  const { id: runId } = await db.agentRun.findFirstOrThrow({
    where: { agentId: id },
    orderBy: { createdAt: 'desc' },
  })
  await db.agentStep.createMany({
    data: Array.from({ length: size.steps }, (_, position) => ({
      ...step,
      runId,
      key: `rows/${position}`,
      position,
    })),
  })
  const withToken = async (id: string): Promise<Account['spareAgent']> => ({
    id,
    token: String(await agents.setToken({ id, isOn: true })),
  })
  return { agent: { ...(await withToken(id)), delegation }, spareAgent: await withToken(spare), runId }
}

export const step = {
  state: 'done',
  detail: JSON.stringify({
    kind: 'call',
    name: 'echo',
    arguments: 'a'.repeat(200),
    result: 'b'.repeat(500),
    at: 0,
  }),
  data: JSON.stringify({
    args: { text: 'a'.repeat(200) },
    result: { content: [{ text: 'b'.repeat(5000) }] },
  }),
  cost: 1000,
  revision: 0,
} as const
