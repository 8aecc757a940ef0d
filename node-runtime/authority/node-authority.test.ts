import fc from 'fast-check'
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import * as z from 'zod'
import * as Audit from '../../sdk/protocol/Audit.ts'
import * as AuditRecord from '../../sdk/protocol/AuditRecord.ts'
import * as AuditRequest from '../../sdk/protocol/AuditRequest.ts'
import * as JsonStream from '../../sdk/protocol/JsonStream.ts'
import * as McpScope from '../../sdk/protocol/McpScope.ts'
import * as Wire from '../../sdk/protocol/Wire.ts'
import { publishRevocation } from '../../sdk/relays/publish.ts'
import { type Person, startChain, type TestChain } from '../../test/chain.ts'
import { crypto, grant, newKey, type TestGrant } from '../../test/delegation.ts'
import { startTestNode, type TestNode } from '../../test/node.ts'
import {
  cutOffRelay,
  deadRelay,
  lyingRelay,
  relaysAt,
  silentRelay,
  startTestRelay,
  type TestRelay,
} from '../../test/relays.ts'
import { defineTool, ToolError } from '../index.ts'

let chain: TestChain
let relay: TestRelay
let node: TestNode
let buyer: Person
let runs = 0
const listed = newKey('p2sh-p2wpkh')

const tools = ['echo', 'delete', '*'].map((name) =>
  defineTool({
    name,
    description: 'Counts its runs.',
    input: z.object({ text: z.string() }),
    run({ text }) {
      runs++
      if (text === 'fail') throw new ToolError('as asked')
      return text
    },
  }),
)

beforeAll(async () => {
  ;[chain, relay] = await Promise.all([startChain(), startTestRelay()])
  buyer = await chain.buyer()
  const services = [{}, { price: 0n, principals: [listed.address] }, { price: 0n }]
  node = await startTestNode(chain, {
    tools,
    services,
    settings: { relays: [relay.url], relayTimeoutSeconds: 20 },
  })
})

afterAll(async () => {
  await node.stop()
  await Promise.all([chain.stop(), relay.stop()])
})

const outcome = ({
  result,
  error,
}: {
  result?: unknown
  error?: { code: number; data?: { code?: string } }
}) => (result ? 'served' : (error?.data?.code ?? error?.code))

const echo = (text = 'hi', server = node.service.endpoint) => ({ server, tool: 'echo', arguments: { text } })

/** A registered delegation and a session that names it. `call` pays the right amount. */
async function delegatedSession(granted: TestGrant = grant()) {
  await node.post('/delegations', granted.wire)
  const session = await chain.session({ buyer, service: node.service, delegationId: granted.delegationId })
  let served = 0n
  async function call(invocation = echo(), meta: Record<string, unknown> = granted.stamp(invocation)) {
    const voucher = await chain.voucher(buyer, session.id, (served + 1n) * session.price)
    const answer = await node.call(invocation.tool, invocation.arguments, voucher, meta)
    if (answer.result) served++
    return outcome(answer)
  }
  return { granted, session, call }
}

describe('a session that names a delegation', () => {
  it('runs a call only with a fresh, unused, in-scope, unrevoked action for exactly that call', async () => {
    const server = node.service.endpoint
    const stranger = grant()
    await node.post('/delegations', stranger.wire)
    const faults = [
      'none',
      'none',
      'missing',
      'replayed',
      'stale',
      'early',
      'arguments',
      'tool',
      'server',
      'scope',
      'stranger',
      'signature',
    ] as const
    const steps = fc.array(
      fc.record({ fault: fc.constantFrom(...faults), text: fc.string({ unit: 'grapheme' }) }),
      { minLength: 25, maxLength: 25 },
    )
    const property = fc.asyncProperty(
      steps,
      fc.integer({ min: 15, max: 24 }),
      fc.constantFrom('p2wpkh', 'p2tr', 'p2pkh' as const),
      async (all, revokeAt, type) => {
        const scopes = [McpScope.grant({ tool: 'echo' }), McpScope.grant({ server, tool: '*' })]
        const { granted, session, call } = await delegatedSession(grant({ scopes, agent: newKey(type) }))
        const used = granted.stamp(echo())
        expect(await call(echo(), used)).toBe('served')
        let paid = 1n
        for (const [index, { fault, text }] of all.entries()) {
          if (index === revokeAt) expect((await node.post('/revocations', granted.revoke())).status).toBe(200)
          const invocation = echo(text)
          const good = granted.stamp(invocation)
          const action = good[Wire.meta.action]
          const [expected, sent, meta] = {
            none: ['served', invocation, good],
            missing: ['unsigned', invocation, {}],
            replayed: ['already used', echo(), used],
            stale: ['E_OUT_OF_WINDOW', invocation, granted.stamp(invocation, Date.now() - 200_000)],
            early: ['E_STALE', invocation, granted.stamp(invocation, Date.now() + 200_000)],
            arguments: ['E_BAD_ACTION_STAMP', echo(`${text}!`), good],
            tool: ['E_BAD_ACTION_STAMP', { ...invocation, tool: '*' }, good],
            server: [
              'E_BAD_ACTION_STAMP',
              invocation,
              granted.stamp({ ...invocation, server: node.services[2].endpoint }),
            ],
            scope: [
              'E_BAD_ACTION_STAMP',
              { ...invocation, tool: 'delete' },
              granted.stamp({ ...invocation, tool: '*' }),
            ],
            stranger: ['E_DELEGATION_MISMATCH', invocation, stranger.stamp(invocation)],
            signature: [
              'E_BAD_ACTION_STAMP',
              invocation,
              { [Wire.meta.action]: { ...action, sig: used[Wire.meta.action].sig } },
            ],
          }[fault] as [string, ReturnType<typeof echo>, Record<string, unknown>]
          const isRevoked = index >= revokeAt && fault !== 'missing' && fault !== 'stranger'
          const before = runs
          const answer = await call(sent, meta)
          expect(answer).toBe(isRevoked ? 'E_REVOKED' : expected)
          expect(runs - before).toBe(answer === 'served' ? 1 : 0)
          if (answer === 'served') paid++
        }
        expect((await node.settle(session.id)).body.cumulativeAmount).toBe(`${paid * session.price}`)
      },
    )
    await fc.assert(property, { seed: 14, numRuns: 4, endOnFailure: true })
  })

  it('lets an action survive a 402, and answers a retry that carries a fresh one without counting it', async () => {
    const { granted, session } = await delegatedSession(
      grant({ scopes: [McpScope.grant({ maxInvocations: 2 })] }),
    )
    const send = async (amount: bigint, meta: object, key: string) =>
      outcome(
        await node.call('echo', { text: 'hi' }, await chain.voucher(buyer, session.id, amount), {
          ...meta,
          [Wire.meta.idempotencyKey]: key,
        }),
      )
    const [meta, before] = [granted.stamp(echo()), runs]
    expect(await send(1n, meta, 'a')).toBe(402)
    expect(await send(1000n, meta, 'a')).toBe('served')
    expect(await send(1000n, granted.stamp(echo()), 'a')).toBe('served')
    expect(await send(2000n, granted.stamp(echo()), 'b')).toBe('served')
    expect(runs - before).toBe(2)
  })

  it('remembers delegations, used actions, counts and revocations through a restart', async () => {
    const { granted, call } = await delegatedSession(
      grant({ scopes: [McpScope.grant({ maxInvocations: 2 })] }),
    )
    const revoked = await delegatedSession()
    const used = granted.stamp(echo())
    expect(await call(echo(), used)).toBe('served')
    await node.post('/revocations', revoked.granted.revoke())
    await node.restart()
    expect([await call(echo(), used), await call(), await call(), await revoked.call()]).toEqual([
      'already used',
      'served',
      'E_SCOPE_DENIED',
      'E_REVOKED',
    ])
  })

  it('stops when a revocation reaches only the relay', async () => {
    const { granted, call } = await delegatedSession()
    expect(await call()).toBe('served')
    await publishRevocation(relaysAt([relay.url]), granted.revoke(granted.agent))
    await expect.poll(() => call(), { timeout: 20_000, interval: 250 }).toBe('E_REVOKED')
  })

  it.each([
    ['dead', async () => [await deadRelay()]],
    ['silent', async () => [await silentRelay()]],
    ['lying', async () => [await lyingRelay()]],
    ['cut off, beside a healthy one', async () => [relay.url, await cutOffRelay()]],
    ['not configured', async () => []],
  ])('refuses as unchecked, and runs nothing, when its relay is %s', async (_state, start) => {
    onTestFinished(() => node.restart())
    await node.restart({
      services: node.options.services.slice(0, 1),
      settings: { relays: await start(), relayTimeoutSeconds: 0.5 },
    })
    const { granted, call } = await delegatedSession()
    const before = runs
    expect([await call(), runs]).toEqual(['unchecked', before])
    expect(await node.post('/delegations', granted.wire)).toMatchObject({
      status: 403,
      body: { error: { data: { code: 'unchecked' } } },
    })
  })
})

describe('a free service', () => {
  const callFree = async (index: number, granted?: TestGrant) => {
    const service = node.services[index]
    if (granted) await node.post('/delegations', granted.wire)
    return outcome(
      await node.call(
        'echo',
        { text: 'hi' },
        undefined,
        granted?.stamp(echo('hi', service.endpoint)),
        service,
      ),
    )
  }

  it('serves only the agents of its listed principals', async () => {
    expect([
      await callFree(1),
      await callFree(1, grant()),
      await callFree(1, grant({ principal: listed })),
    ]).toEqual(['unsigned', 'E_DELEGATION_MISMATCH', 'served'])
  })

  it('that lists none serves anyone, but holds an action to its grant', async () => {
    const granted = grant({ scopes: [McpScope.grant({ maxInvocations: 1 })] })
    expect([await callFree(2), await callFree(2, granted), await callFree(2, granted)]).toEqual([
      'served',
      'served',
      'E_SCOPE_DENIED',
    ])
  })

  it('needs no chain, but will not start with nowhere to look for revocations', async () => {
    onTestFinished(() => node.restart())
    const { id, endpoint } = node.services[1]
    const alone = {
      chain: undefined,
      services: [{ id, endpoint, tools, principals: [` ${listed.address}\n`] }],
    }
    await expect(node.restart({ ...alone, settings: {} })).rejects.toThrow(/needs `relays`/)
    await node.restart({ ...alone, settings: { relays: 'none' } })
    expect([await callFree(1), await callFree(1, grant({ principal: listed }))]).toEqual([
      'unsigned',
      'served',
    ])
  })
})

it.each(['/delegations', '/revocations'])('answers junk at %s with a refusal', async (path) => {
  for (const body of [null, [], {}, { delegation: 5 }, { delegation_id: '\0'.repeat(64) }]) {
    expect(await node.post(path, body)).toMatchObject({
      status: 403,
      body: { error: { data: { code: 'E_MALFORMED' } } },
    })
  }
  expect((await node.post(path, 'not json')).status).toBe(400)
})

describe('GET /audit', () => {
  const get = (authorization = '') =>
    fetch(`${node.url}/audit`, { headers: { authorization, connection: 'close' } })
  const signedBy = (signer: Parameters<typeof AuditRequest.authorization>[1], url = `${node.url}/audit`) =>
    AuditRequest.authorization(url, signer)
  const recordsOf = async (authorization: string) =>
    (await (await get(authorization)).text())
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line))

  it('gives a principal and a payer their own records, without arguments, and the operator all', async () => {
    buyer = await chain.buyer()
    const { granted, call } = await delegatedSession()
    expect([
      await call(echo('a secret')),
      await call(echo('fail')),
      await call(echo('a secret'), granted.stamp(echo())),
    ]).toEqual(['served', -32602, 'E_BAD_ACTION_STAMP'])

    const own = await recordsOf(await signedBy(granted.principal))
    const resultHash = AuditRecord.resultHash(crypto, { content: [{ type: 'text', text: 'a secret' }] })
    expect(own).toMatchObject([
      { type: 'grant', delegation: granted.wire.delegation },
      {
        type: 'call',
        verdict: 'served',
        payer: buyer.address,
        resultHash,
        voucher: { cumulativeAmount: '1000', signer: buyer.address },
      },
      { type: 'call', verdict: 'failed' },
      { type: 'refusal', code: 'E_BAD_ACTION_STAMP', invocationHash: own[1].action.content.hash },
    ])
    expect(own[2].voucher).toBeUndefined()
    expect(
      await recordsOf(
        await signedBy({ address: buyer.address, sign: (message) => buyer.signMessage({ message }) }),
      ),
    ).toEqual(own)
    expect(await recordsOf(await signedBy(newKey()))).toEqual([])

    const everything = await (await get(node.bearer.authorization)).text()
    expect(everything).not.toContain('a secret')
    const report = await Audit.verify(JsonStream.objects([everything]), {
      crypto,
      revocations: async () => ({ found: [] }),
    })
    expect(report).toMatchObject({ ok: true, contentChecked: 0 })
    expect(report.actions).toBeGreaterThanOrEqual(2)
  })

  it("refuses a request that is unsigned, old, someone else's or for another node", async () => {
    const [key, url] = [newKey(), `${node.url}/audit`]
    const then = new Date(Date.now() - 400_000).toISOString()
    const headers = [
      '',
      'Bearer not-the-token-of-this-node',
      `Farebox ${key.address} ${then} ${key.sign(AuditRequest.message(url, key.address, then))}`,
      await signedBy({ ...key, address: listed.address }),
      await signedBy({ ...key, address: buyer.address }),
      await signedBy(key, 'https://other.example/audit'),
    ]
    for (const header of headers) expect((await get(header)).status).toBe(401)
  })
})
