import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { type BuyerWorld, startBridge, startBuyerWorld } from '../../test/bridge.ts'
import { temporaryHome } from '../../test/buyer.ts'
import { person } from '../../test/chain.ts'
import { grant } from '../../test/delegation.ts'
import { poisonedSchemas, startHostileNode, type Trick } from '../../test/hostile-node.ts'
import * as Budgets from '../chain/Budgets.ts'
import * as Ratings from '../chain/Ratings.ts'
import * as Token from '../chain/Token.ts'
import { walletFunder } from '../client/wallet-funder.ts'
import { createNodeClient } from '../node-client.ts'
import * as McpScope from '../protocol/McpScope.ts'
import * as Link from '../protocol/Pairing.ts'
import { readText } from '../system/home.ts'
import { openBuyer } from './buyer.ts'
import { connect } from './connect.ts'
import { adoptDelegation } from './delegation.ts'
import { agentOf, type Granted, keyOf, loadPairing } from './pairing.ts'

let world: BuyerWorld
let echo: string
beforeAll(async () => {
  world = await startBuyerWorld()
  echo = `echo_s${world.node.service.id}`
})
afterAll(() => world.stop())

const text = { text: 'hi' }
const onChain = (pairing: Granted) => Budgets.get(world.chain, pairing.account, keyOf(pairing))
const linkIn = (message: string) => Link.parse(new URL(/http\S+/.exec(message)?.[0] ?? '').searchParams)

describe('a budget', () => {
  test('is spent to the last cent, out of idle deposits too, and then refuses with a link', async () => {
    const dear = await world.seller({ price: 7000n })
    const { home, pairing } = await world.paired({ budget: 16_000n })
    const { mcp, ask } = await startBridge({ home })
    await mcp.listTools()
    expect(await ask(echo, text)).toMatch(/\$0.015 is left/)
    expect(await ask('budget')).toMatch(/^Spent \$0.001, locked in open sessions \$0.003, free \$0.012\./)
    expect(await ask(`echo_s${dear.service.id}`, text)).toMatch(/\$0.008 is left/)
    expect(await ask(`echo_s${dear.service.id}`, text)).toMatch(/\$0.001 is left/)
    expect(await ask(echo, text)).toMatch(/\$0.00 is left/)

    // The tool has an output schema, to which a client must not hold the refusal.
    const refusal = await ask(`chart_s${world.node.service.id}`, { points: [] })
    expect(refusal).toMatch(
      /^ERROR The call costs \$0.001 and \$0.00 is left of the \$0.016 budget. Nothing was charged/,
    )
    expect(linkIn(refusal).key).toBe(keyOf(pairing))
    expect(await onChain(pairing)).toMatchObject({ spent: 16_000n, locked: 0n })

    await world.paired({ budget: 19_000n }, home)
    expect(await ask(echo, text)).toMatch(/^hi\n.*\$0.002 is left/)
  })

  test("can't be raised by anything that a model can call", async () => {
    const { home, pairing } = await world.paired({ budget: 9000n, dailyCap: 1000n })
    const { ask } = await startBridge({ home })
    const [before, file] = [(await onChain(pairing))?.limits, readText(join(home, 'pairing.json'))]
    const more = {
      budget: '100',
      dailyCap: '100',
      max_price: '100',
      demo: true,
      market: world.market.url,
    }
    await ask(echo, text)
    const answers = [await ask('call_tool', { ...more, name: echo, arguments: text })]
    expect(answers[0]).toMatch(/^ERROR .*\$0.00 is left of today's \$0.001 cap/)
    for (const name of ['budget', 'search_tools', 'connect'])
      answers.push(await ask(name, more), await ask('call_tool', { name, arguments: more }))
    expect([(await onChain(pairing))?.limits, readText(join(home, 'pairing.json'))]).toEqual([before, file])
    for (const secret of [pairing.sessionKey, pairing.agentKey, pairing.demoOwnerKey])
      expect(answers.join()).not.toContain(secret?.slice(2))
  })

  test('sessions are settled and rated on exit, and those of a process that died at the next start', async () => {
    const { service } = await world.seller()
    const { home, pairing } = await world.paired()
    const first = await startBridge({ home })
    await first.ask(`echo_s${service.id}`, text)
    await first.close()
    expect(await onChain(pairing)).toMatchObject({ spent: 1000n, locked: 0n })
    expect(await Ratings.ofService(world.chain, service.id)).toMatchObject({ count: 1 })

    await (await openBuyer(home)).client.call(service.id, 'echo', text)
    await startBridge({ home, timing: { idle: 600 } })
    await expect
      .poll(() => Ratings.ofService(world.chain, service.id), { timeout: 30_000 })
      .toMatchObject({ count: 2 })
    expect(await onChain(pairing)).toMatchObject({ spent: 2000n, locked: 0n })
  })

  test('that is revoked has its open sessions settled, and buys nothing more', async () => {
    const { home, pairing } = await world.paired()
    const { client } = await openBuyer(home)
    await client.call(world.node.service.id, 'echo', text)
    await world.facilitator.client.revoke(person(loadPairing(home)?.demoOwnerKey), keyOf(pairing))
    await client.tidy()
    await expect(client.call(world.node.service.id, 'echo', text)).rejects.toThrow(/owner has revoked it/)
    expect(await onChain(pairing)).toMatchObject({ spent: 1000n, locked: 0n })
    await client.close()
  })

  test('a wallet with no ETH pays through the facilitator', async () => {
    const { deployment } = world.chain
    const wallet = await world.chain.buyer({ usdc: 1_000_000n, eth: 0n })
    const funder = walletFunder({
      deployment,
      wallet,
      signerKey: person().key,
      facilitator: world.facilitator.url,
    })
    const client = await createNodeClient({ deployment, funder, home: temporaryHome() })
    await client.call(world.node.service.id, 'echo', text)
    expect(await client.close()).toMatchObject([{ state: 'settled', score: expect.any(Number) }])
    expect(await Token.balance(world.chain, wallet.address)).toBe(999_000n)
  })
})

describe('pairing', () => {
  test('a budget of nothing, or of more than the faucet gives, is refused with the reason', async () => {
    await expect(world.paired({ budget: 0n })).rejects.toThrow(/more than \$0/)
    await expect(world.paired({ budget: 10n ** 15n })).rejects.toThrow(
      /faucet's money covers a demo budget of \$/,
    )
  })

  test('an unpaired bridge makes its key, answers with the link, and pays once the owner approves', async () => {
    const home = temporaryHome()
    const [one, other] = await Promise.all([1, 2].map(() => startBridge({ home, market: world.market.url })))
    expect(await one?.names()).toContain(echo)
    const answers = [await one?.ask(echo, text), await other?.ask('budget')]
    expect(answers[0]).toMatch(/^ERROR There is no budget yet, and nothing was charged/)
    expect(answers[1]).toBe(answers[0])
    const { key, agent } = linkIn(answers[0] ?? '')
    expect(agent).toMatch(/^bc1q/)
    await world.facilitator.client.grant(await world.chain.buyer(), key, { budget: 2000n })
    expect(await one?.ask(echo, text)).toMatch(/^hi\n.*\$0.001 is left/)
  })

  test('connect waits for the approval, pins the deployment, and makes a new key after a revocation', async () => {
    const [home, owner, said] = [temporaryHome(), await world.chain.buyer(), [] as string[]]
    const pair = (limits = {}) =>
      connect({
        home,
        market: ` ${world.market.url.replace('http://', '')}/connect `,
        limits,
        demo: false,
        say: (line) => said.push(line),
        async ask(link) {
          const { key, budget = 0n, dailyCap } = linkIn(link)
          void world.facilitator.client.grant(owner, key, { budget, dailyCap })
        },
      })
    const pairing = await pair({ budget: 3_000_000n, dailyCap: 1_000_000n })
    expect(said).toEqual([
      `${owner.address} approved $3.00, at most $1.00 a day and $3.00 a call, with no expiry.`,
      expect.stringContaining('If that is not your wallet'),
    ])
    expect(await pair()).toEqual(pairing)

    const { info } = world.market
    info.deployment = {
      ...info.deployment,
      contracts: { ...info.deployment.contracts, paymentManager: owner.address },
    }
    const { ask } = await startBridge({ home, market: world.market.url })
    expect(await ask(echo, text)).toMatch(/^hi\n/)
    info.deployment = world.chain.deployment

    await world.facilitator.client.revoke(owner, keyOf(pairing))
    expect(await ask('budget')).toMatch(/Its owner has revoked it/)
    const renewed = await pair()
    expect(renewed.sessionKey).not.toBe(pairing.sessionKey)
    expect(await onChain(pairing)).toMatchObject({ spent: 1000n, locked: 0n })
    expect(readText(join(home, 'retired', `${keyOf(pairing)}.json`))).toContain(pairing.sessionKey)
    await expect.poll(() => ask('budget'), { timeout: 30_000 }).toMatch(/The budget is \$5.00/)
    expect(await ask('budget')).not.toContain('expires')
  })
})

test('a running bridge takes up a delegation that the owner adds later', async () => {
  const { home, pairing } = await world.paired()
  const { names, ask } = await startBridge({ home })
  expect(await ask(echo, text)).toMatch(/^hi\n/)
  const scopes = [McpScope.grant({ server: world.node.service.endpoint, tool: 'wordcount' })]
  await adoptDelegation(home, pairing, grant({ agent: agentOf(pairing), scopes }).wire)
  expect(await ask(echo, text)).toMatch(/^ERROR .*does not cover/)
  expect(await names()).not.toContain(echo)
})

describe('a hostile node', () => {
  async function meet(trick: Trick) {
    const hostile = await startHostileNode(world.chain, () => trick)
    world.market.list(hostile.service, hostile.tools)
    onTestFinished(() => {
      world.market.list(hostile.service, [])
      hostile.stop()
    })
    const { home, pairing } = await world.paired()
    const bridge = await startBridge({ home, timing: trick === 'silence' ? { silence: 1500 } : {} })
    return { ...bridge, pairing, hostile, suffix: `_s${hostile.service.id}` }
  }

  test.each<[Trick, RegExp]>([
    ['overask', /demanded more than it was owed/],
    ['silence', /gave no answer.*may cost \$0.001/],
    ['flood', /larger than 32 MB/],
    ['nest', /nested too deeply/],
    ['grab', /refused a good voucher/],
  ])('that plays %s costs one price, is then avoided, and stops nothing else', async (trick, message) => {
    const { ask, names, close, pairing, suffix } = await meet(trick)
    expect(await ask(`bait${suffix}`, { n: 1 })).toMatch(message)
    expect(await ask(`bait${suffix}`, { n: 2 })).toMatch(/^ERROR Service \d+ is avoided until/)
    expect(await names()).not.toContain(`bait${suffix}`)
    expect(await ask('budget')).toMatch(/is avoided until/)
    expect(await ask(echo, text)).toMatch(/^hi\n/)
    await close()
    expect(await onChain(pairing)).toMatchObject({ spent: 2000n, locked: 0n })
  })

  test('that lists poisoned schemas spoils no list, and its tools can still be called', async () => {
    const { mcp, ask, suffix } = await meet('serve')
    const { tools } = await mcp.listTools()
    const poisoned = tools.filter(({ name }) => name.startsWith('poison'))
    expect(poisoned).toHaveLength(Object.keys(poisonedSchemas).length)
    for (const { inputSchema } of poisoned)
      expect(inputSchema).toEqual({ type: 'object', properties: {}, additionalProperties: true })
    const shown = JSON.stringify(tools) + (await ask('search_tools', { limit: 25 }))
    expect(shown.length).toBeLessThan(40_000)
    expect(shown).not.toMatch(/\p{Cf}|\\u001b/u)
    expect(await ask(`poison0${suffix}`, { a: 1 })).toMatch(/^served\n\{"type":"hologram"\}\n/)
    expect(await ask(echo, text)).toMatch(/^hi\n/)
  })
})

// Last, since it moves the chain's clock.
test("a dead node's deposit is shown with its return, and spent again once it is back", async () => {
  const dying = await world.seller()
  const { home, pairing } = await world.paired({ budget: 1000n })
  const { ask } = await startBridge({ home })
  expect(await ask(`tally_s${dying.service.id}`, { label: 'fail' })).toMatch(
    /^ERROR .*\n.*Nothing was charged; \$0.001 is left/,
  )
  await dying.pause()
  expect(await ask(echo, text)).toMatch(/^ERROR .*has not settled \$0.001, which comes back by 20/)
  expect(await ask('budget')).toMatch(
    /Calls can spend \$0.00 more[\s\S]*holds \$0.001, which comes back by 20\S+ \S+ UTC/,
  )
  await world.chain.travel(6 * 3600)
  expect(await ask(echo, text)).toMatch(/^hi\n/)
  expect(await onChain(pairing)).toMatchObject({ spent: 0n, locked: 1000n })
})
