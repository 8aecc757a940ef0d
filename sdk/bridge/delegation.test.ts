import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { privateKeyToAccount } from 'viem/accounts'
import { afterAll, beforeAll, expect, it, vi } from 'vitest'
import { registerConnect } from '../../cli/commands/connect.ts'
import { type BuyerWorld, startBridge, startBuyerWorld } from '../../test/bridge.ts'
import { commandLine } from '../../test/command.ts'
import { crypto, grant, type TestGrant } from '../../test/delegation.ts'
import { relaysAt, startTestRelay, type TestRelay } from '../../test/relays.ts'
import * as Budgets from '../chain/Budgets.ts'
import * as Audit from '../protocol/Audit.ts'
import * as AuditRequest from '../protocol/AuditRequest.ts'
import * as JsonStream from '../protocol/JsonStream.ts'
import * as McpScope from '../protocol/McpScope.ts'
import { publishChain } from '../relays/publish.ts'
import { auditFolderIn, readAuditLog, toJsonLines } from '../system/audit-log.ts'
import { agentOf, type Granted, keyOf, loadPairing } from './pairing.ts'

let world: BuyerWorld
let relay: TestRelay
let echo: string
const text = { text: 'hi' }

beforeAll(async () => {
  ;[world, relay] = await Promise.all([startBuyerWorld(), startTestRelay()])
  world.market.info.deployment = { ...world.chain.deployment, relays: [relay.url] }
  await world.node.restart({ settings: { drainSeconds: 1, relays: [relay.url], relayTimeoutSeconds: 20 } })
  echo = `echo_s${world.node.service.id}`
})

afterAll(async () => {
  await world.stop()
  await relay.stop()
})

const budgetOf = (pairing: Granted) => Budgets.get(world.chain, pairing.account, keyOf(pairing))
const ownerOf = ({ demoOwnerKey = '0x' }: Granted) => privateKeyToAccount(demoOwnerKey)

async function paired() {
  const { home } = await world.paired()
  return { home, pairing: loadPairing(home) as Granted }
}

function grantTo(pairing: Granted, maxInvocations?: number) {
  return grant({
    agent: agentOf(pairing),
    scopes: [McpScope.grant({ server: world.node.service.endpoint, tool: 'echo', maxInvocations })],
  })
}

async function nameInBudget(pairing: Granted, { delegationId }: TestGrant) {
  const { client } = world.facilitator
  const { limits } = (await budgetOf(pairing)) as Budgets.Budget
  await client.wait(await client.setLimits(ownerOf(pairing), keyOf(pairing), { ...limits, delegationId }))
}

function dropFrom(home: string) {
  vi.stubEnv('FAREBOX_HOME', home)
  return commandLine(registerConnect)('connect', '--no-delegation')
}

function connectWith(home: string, { wire }: TestGrant) {
  vi.stubEnv('FAREBOX_HOME', home)
  writeFileSync(join(home, 'given.delegation'), JSON.stringify(wire.delegation))
  return commandLine(registerConnect)('connect', '--delegation', join(home, 'given.delegation'))
}

it("finds its budget's delegation on a relay, offers only its tools, and stops at its count", async () => {
  const { home, pairing } = await paired()
  const granted = grantTo(pairing, 3)
  await Promise.all([nameInBudget(pairing, granted), publishChain(relaysAt([relay.url]), granted.chain)])
  const { names, ask, close } = await startBridge({ home })
  expect((await names()).filter((name) => /_s\d+$/.test(name))).toEqual([echo])
  const tally = { name: `tally_s${world.node.service.id}`, arguments: { label: 'outside' } }
  expect(await ask('call_tool', tally)).toMatch(/^ERROR .*does not cover/)
  expect([world.runs.get('outside'), (await budgetOf(pairing))?.locked]).toEqual([undefined, 0n])

  for (const answer of await Promise.all([ask(echo, text), ask(echo, text), ask(echo, text)]))
    expect(answer).toMatch(/^hi\n/)
  expect(await ask(echo, text)).toMatch(/^ERROR .*max_invocations/)
  await close()
  expect(await budgetOf(pairing)).toMatchObject({ spent: 3000n, locked: 0n })

  const own = []
  for await (const record of readAuditLog(auditFolderIn(home))) own.push(record)
  const log = JsonStream.objects(toJsonLines(readAuditLog(auditFolderIn(home))))
  expect(await Audit.verify(log, { crypto, revocations: async () => ({ found: [] }) })).toMatchObject({
    ok: true,
    actions: 3,
    contentChecked: 3,
    vouchersChecked: 3,
    refusals: 2,
  })

  const [owner, url] = [ownerOf(pairing), `${world.node.url}/audit`]
  const authorization = await AuditRequest.authorization(url, {
    address: owner.address,
    sign: (message) => owner.signMessage({ message }),
  })
  const theirs = (await (await fetch(url, { headers: { authorization } })).text())
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const gist = (records: typeof theirs) =>
    records
      .filter(({ type }) => type === 'call')
      .map(({ action, voucher, resultHash }) => [action.id, voucher.signature, resultHash].join())
      .sort()
  expect(gist(theirs)).toEqual(gist(own))
})

it('pays nothing until it is given the delegation that its budget names, and nothing after its revocation', async () => {
  const { home, pairing } = await paired()
  const granted = grantTo(pairing)
  await nameInBudget(pairing, granted)
  const without = await startBridge({ home })
  await without.names()
  expect(await without.ask(echo, text)).toMatch(/^ERROR .*connect --delegation/)
  await without.close()
  expect(await connectWith(home, grantTo(pairing))).toEqual({
    code: 1,
    text: expect.stringContaining('E_DELEGATION_MISMATCH'),
  })
  expect(await connectWith(home, granted)).toEqual({
    code: 0,
    text: expect.stringContaining(granted.agent.address),
  })
  expect(await dropFrom(home)).toEqual({ code: 1, text: expect.stringContaining('only its owner') })

  const { names, ask, close } = await startBridge({ home })
  await names()
  expect(await ask(echo, text)).toMatch(/^hi\n/)
  await world.node.post('/revocations', granted.revoke())
  for (const _ of [1, 2]) expect(await ask(echo, text)).toMatch(/^ERROR .*revoked/)
  await close()
  expect(await budgetOf(pairing)).toMatchObject({ spent: 1000n, locked: 0n })
})

it("takes a delegation that its budget doesn't name, but not another agent's", async () => {
  const { home, pairing } = await paired()
  expect(await connectWith(home, grant())).toEqual({
    code: 1,
    text: expect.stringContaining('E_AGENT_MISMATCH'),
  })
  await connectWith(home, grantTo(pairing, 1))
  const { names, ask, close } = await startBridge({ home })
  await names()
  expect([await ask(echo, text), await ask(echo, text)]).toEqual([
    expect.stringMatching(/^hi\n/),
    expect.stringMatching(/^ERROR .*max_invocations/),
  ])
  expect((await dropFrom(home)).code).toBe(0)
  expect(await ask(echo, text)).toMatch(/^hi\n/)
  await close()
})
