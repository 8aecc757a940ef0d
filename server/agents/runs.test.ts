import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, afterEach, describe, expect, test } from 'vitest'
import * as z from 'zod'
import { defineTool } from '../../node-runtime/index.ts'
import { describeTool } from '../../sdk/bridge/wording.ts'
import * as Accounts from '../../sdk/chain/Accounts.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Ratings from '../../sdk/chain/Ratings.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import { sendRevocation } from '../../sdk/client/node-authority.ts'
import * as McpScope from '../../sdk/protocol/McpScope.ts'
import { callsOf, startAgents, toolOf } from '../../test/agents.ts'
import { person } from '../../test/chain.ts'
import { grant, newKey } from '../../test/delegation.ts'
import { scriptedTools } from '../../test/scripted-tools.ts'
import { saveGrant } from '../delegations/grants.ts'

const market = await startAgents()
afterAll(market.stop)
afterEach(() => expect(market.errors.splice(0)).toEqual([]))
const { chain, db } = market
const script = scriptedTools()
const node = await market.sell({ tools: script.tools })
const poll = { timeout: 30_000 }

const act = (name: string, more = {}) => ({ name, tool: toolOf(node, 'act'), arguments: { name, ...more } })
const echoes = (count: number) =>
  Array.from({ length: count }, (_, n) => ({
    name: `e${n}`,
    tool: toolOf(node, 'echo'),
    arguments: { text: '{{input}}' },
  }))
const states = (run: Parameters<typeof callsOf>[0]) => callsOf(run).map(({ state }) => state)

function shouter(run: (text: string) => string, argument = 'text') {
  const input = z.object({ [argument]: z.string() })
  return [
    defineTool({
      name: 'shout',
      description: 'Makes a text upper case.',
      input,
      run: (args) => run(args[argument]),
    }),
  ]
}

describe('a pipeline', () => {
  test('passes over a tool that does not fit, falls over from one that fails, pays, and rates both', async () => {
    const upper = (text: string) => text.toUpperCase()
    const sellers = await market.sell({
      services: [
        { price: 9000n, tools: shouter(upper) },
        { price: 2000n, tools: shouter(upper) },
        { price: 500n, tools: shouter(() => JSON.parse('broken')) },
        { price: 100n, tools: shouter(upper, 'words') },
      ],
    })
    const [, good, broken] = sellers.services
    const agent = await market.agent({
      steps: [
        { name: 'loud', find: 'upper case text', arguments: { text: '{{input}}' } },
        { name: 'count', tool: toolOf(node, 'wordcount'), arguments: { text: '{{loud}}' } },
      ],
      answer: '{{loud}} ({{count}})',
    })
    const run = await agent.run('pay\0 per call')

    expect(run).toMatchObject({ outcome: 'succeeded', answer: 'PAY\0 PER CALL (3)', spent: 3000n })
    expect(run.bill).toMatchObject([
      { serviceId: `${broken.id}`, paid: '0', failures: 1, score: 0 },
      { serviceId: `${good.id}`, paid: '2000', score: expect.any(Number) },
      { serviceId: `${node.service.id}`, paid: '1000', score: expect.any(Number) },
    ])
    expect(await agent.outlay()).toBe(3000n)
    for (const { sessionId, paid } of run.bill ?? []) {
      expect(await Sessions.get(chain, BigInt(sessionId))).toMatchObject({
        status: 'settled',
        spent: BigInt(paid),
      })
      expect(await Ratings.isRated(chain, BigInt(sessionId))).toBe(true)
    }
    expect(await db.journalEntry.count({ where: { book: run.id } })).toBe(0)

    await market.index()
    const listed = async ({ id }: typeof good) =>
      (await agent.api.catalogue.tools({ service: `${id}` })).tools[0]
    expect(describeTool(await listed(good))).toContain(`rated ${run.bill?.[1].score}/100 (1 payer)`)
    expect(describeTool(await listed(broken))).toContain('100% of calls fail')
  })

  test('pays for no tool that only shares a word with the description', async () => {
    const agent = await market.agent({
      steps: [{ name: 'a', find: 'translate text into French', arguments: { text: '{{input}}' } }],
    })
    expect(await agent.run('hello')).toMatchObject({
      outcome: 'failed',
      answer: expect.stringContaining('No tool fits'),
      bill: [],
    })
  })

  test('with no grant fails, and says what to do', async () => {
    const agent = await market.agent({ steps: echoes(1) }, { grant: false })
    expect((await agent.run()).answer).toContain('no budget yet')
  })
})

describe('money', () => {
  test("the list of agents has each one's last run, and all that it spent, in runs no longer kept too", async () => {
    const agent = await market.agent({ steps: echoes(2) })
    const idle = await agent.api.agents.duplicate({ id: agent.id })
    await db.agentRun.delete({ where: { id: (await agent.run('first')).id } })
    await agent.run('second')
    expect(await agent.api.agents.list()).toMatchObject([
      { id: idle, name: 'Tester copy', lastRun: undefined, spent: 0n },
      { id: agent.id, planner: 'steps', lastRun: { outcome: 'succeeded' }, waiting: 0, spent: 4000n },
    ])
  })

  test('a budget that runs out fails the run, which is still settled and rated', async () => {
    const agent = await market.agent({ steps: echoes(4) }, { grant: { budget: 2500n } })
    const run = await agent.run('hi')
    expect(states(run)).toEqual(['done', 'done', 'refused'])
    expect(run.answer).toContain('$0.0005 is left of the $0.0025 budget')
    expect([run.outcome, run.spent, await agent.outlay()]).toEqual(['failed', 2000n, 2000n])
    expect(run.bill?.every(({ score }) => score !== undefined)).toBe(true)
  })

  test("the run's cap stops it, and bounds what it locks", async () => {
    const agent = await market.agent({ steps: echoes(4), runCap: '0.002' })
    const run = await agent.run('hi')
    expect(run.answer).toContain("$0.00 is left of the run's cap")
    expect(run.bill).toMatchObject([{ deposit: '2000', paid: '2000' }])
  })

  test('parallel runs share a budget to the last call, and each has its own bill', async () => {
    const agent = await market.agent({ steps: echoes(1) }, { grant: { budget: 4000n } })
    const runs = await Promise.all(['a', 'b', 'c', 'd', 'e'].map((input) => agent.run(input)))
    expect(runs.map(({ outcome, spent }) => `${outcome} ${spent}`).sort()).toEqual([
      'failed 0',
      ...Array(4).fill('succeeded 1000'),
    ])
    expect(await agent.outlay()).toBe(4000n)
  })

  test('a deposit that a dead node holds shows on the bill, and is settled when the node is back', async () => {
    const fickle = await market.sell({ tools: script.tools })
    const first = { name: 'a', tool: toolOf(fickle, 'echo'), arguments: { text: 'hi' } }
    const agent = await market.agent({ steps: [first, act('outlives', { hold: true })] })
    const id = await agent.start()
    await expect.poll(() => script.count('outlives'), poll).toBe(1)
    await fickle.pause()
    script.release('outlives')
    expect((await agent.until(id)).bill).toMatchObject([{ heldUntil: expect.any(Number) }, { paid: '1000' }])
    await expect(agent.api.agents.delete({ id: agent.id })).rejects.toThrow('still to come back')

    await fickle.restart()
    await agent.until(id, ({ bill }) => bill?.[0].score !== undefined)
    expect(await agent.outlay()).toBe(2000n)
    await agent.api.agents.delete({ id: agent.id })
  })
})

describe('the owner', () => {
  test('is asked above the price that they set, while the run holds no worker and no money', async () => {
    const agent = await market.agent({ steps: [act('yes'), act('no')], askAbove: '0.0009' })
    const id = await agent.start()
    for (const [index, isApproved] of [true, false].entries()) {
      const run = await agent.until(id, (run) => states(run)[index] === 'asking')
      const { key, detail } = callsOf(run)[index]
      expect(detail.question).toBe('It costs $0.001, and the agent must ask above $0.0009.')
      await expect
        .poll(() => db.agentRun.findUnique({ where: { id } }), poll)
        .toMatchObject({ state: 'waiting', holder: null })
      expect([script.count('yes'), await agent.outlay()]).toEqual([index, BigInt(index * 1000)])
      await agent.api.runs.decide({ id, key, isApproved })
      await expect(agent.api.runs.decide({ id, key, isApproved: true })).rejects.toThrow('no longer waiting')
    }
    expect((await agent.until(id)).answer).toContain('The owner declined it')
    expect([script.count('yes'), script.count('no')]).toEqual([1, 0])
  })

  test('is asked when a chosen tool has got dearer, and can cancel instead', async () => {
    const agent = await market.agent({
      steps: [{ ...act('dearer'), tool: { ...toolOf(node, 'act'), price: '0.0001' } }],
    })
    const id = await agent.start()
    const asking = await agent.until(id, ({ state }) => state === 'waiting')
    expect(callsOf(asking)[0].detail.question).toContain('risen from $0.0001 to $0.001')
    await agent.api.runs.cancel({ id })
    expect(await agent.until(id)).toMatchObject({
      outcome: 'cancelled',
      spent: 0n,
      steps: [{ state: 'failed', cost: 0n }],
    })
  })

  test('cancels a call under way, which reaches the tool and is free', async () => {
    const agent = await market.agent({ steps: [act('paid'), act('stuck', { hold: true }), act('never')] })
    const id = await agent.start()
    await expect.poll(() => script.count('stuck'), poll).toBe(1)
    await agent.api.runs.cancel({ id })
    const run = await agent.until(id)
    expect(run).toMatchObject({ outcome: 'cancelled', bill: [{ paid: '1000', score: expect.any(Number) }] })
    expect([script.aborted, script.count('never'), await agent.outlay()]).toEqual([['stuck'], 0, 1000n])
  })

  test('revokes the key mid-run, and its open session pays for nothing more', async () => {
    const agent = await market.agent({ steps: [act('before', { hold: true }), act('after')] })
    const id = await agent.start()
    await expect.poll(() => script.count('before'), poll).toBe(1)
    await Chain.send(chain, agent.owner, Accounts.revokeCall(agent.account, agent.key))
    // What a run knows of its key may be a second old.
    await sleep(1100)
    script.release('before')
    const run = await agent.until(id)
    expect(run).toMatchObject({
      outcome: 'failed',
      answer: "The agent's key was revoked.",
      bill: [{ paid: '1000' }],
    })
    expect([script.count('after'), await agent.outlay()]).toEqual([0, 1000n])
  })

  test('joins a delegation to the key, and the agent pays only once it has that one', async () => {
    const agent = await market.agent({ steps: [...echoes(1), act('outside')] }, { grant: false })
    const scopes = [McpScope.grant({ server: node.service.endpoint, tool: 'echo' })]
    const { wire, delegationId } = grant({ agent: { ...newKey(), address: agent.bitcoinAddress }, scopes })
    await chain.budget({ owner: agent.owner, key: { ...person(), address: agent.key }, delegationId })
    expect((await agent.run()).answer).toContain('a delegation that the agent lacks')
    await saveGrant(db, agent.owner.address, { chain: wire, name: 'Echo only', key: agent.key })
    expect(await agent.run()).toMatchObject({ answer: expect.stringContaining('outside the'), spent: 1000n })
  })

  test('revokes the delegation mid-run', async () => {
    const agent = await market.agent({ steps: [act('stamped', { hold: true }), act('unstamped')] })
    const file = (given: ReturnType<typeof grant>) => ({
      id: agent.id,
      file: `\ufeff${JSON.stringify(given.wire)}`,
    })
    await expect(agent.api.agents.setDelegation(file(grant()))).rejects.toThrow(
      `this agent is ${agent.bitcoinAddress}`,
    )
    const given = grant({ agent: { ...newKey(), address: agent.bitcoinAddress } })
    await agent.api.agents.setDelegation(file(given))
    const id = await agent.start()
    await expect.poll(() => script.count('stamped'), poll).toBe(1)
    await sendRevocation(fetch, node.service.endpoint, given.revoke())
    script.release('stamped')
    const run = await agent.until(id)
    expect(run.answer).toContain('delegation was revoked')
    expect([script.count('unstamped'), await agent.outlay()]).toEqual([0, 1000n])
    expect((await Sessions.get(chain, BigInt(run.bill?.[0].sessionId ?? 0)))?.delegationId).toBe(
      given.delegationId,
    )
  })
})
