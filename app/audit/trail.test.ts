import { createHash } from 'node:crypto'
import { expect, test } from 'vitest'
import * as Anchor from '../../sdk/protocol/Anchor.ts'
import * as JsonStream from '../../sdk/protocol/JsonStream.ts'
import { crypto, grant, type TestGrant } from '../../test/delegation.ts'
import { under } from './sources.ts'
import { mostEvents, type TrailOptions, verifyTrail } from './trail.ts'

const granted = grant()
const grantRecord = ({ wire }: TestGrant) => ({ v: 1, type: 'grant', ...wire })
const source = (text: string, name = 'log') => ({ name, entries: () => JsonStream.objects([text]) })
const lines = (...values: unknown[]) => values.map((value) => JSON.stringify(value)).join('\n')
const clear: TrailOptions = { crypto, revocations: async () => ({ found: [] }) }

function call(tool: string, by = granted, signedAt?: number) {
  const invocation = { server: 'https://a.example/mcp', tool, arguments: {} }
  const [action] = Object.values(by.stamp(invocation, signedAt))
  return { v: 1, type: 'call', at: action.signed_at, verdict: 'served', ...invocation, action }
}

const forged = (record: ReturnType<typeof call>) => ({ ...record, arguments: { changed: true } })

test('a fault marks its own record, though all share one line', async () => {
  const text = JSON.stringify([grantRecord(granted), call('a'), forged(call('b')), call('c')])
  const { events, faults } = await verifyTrail([source('[]', 'first'), source(text)], clear)
  expect(events).toMatchObject([
    { tool: 'c', verdict: undefined },
    { tool: 'b', verdict: { code: 'E_BAD_ACTION_STAMP' } },
    { tool: 'a', verdict: undefined },
    { type: 'grant', verdict: undefined },
  ])
  expect(faults).toMatchObject([{ place: 'log, line 1' }])
})

test('past the faults that are kept, no record passes for verified', async () => {
  const stray = call('a', grant())
  const { events, report } = await verifyTrail([source(lines(...Array(105).fill(stray)))], clear)
  expect(report.failed).toBe(105)
  expect(events.filter(({ verdict }) => verdict === undefined)).toEqual([])
})

test('a source that breaks off is named, and spoils neither its last record nor the next source', async () => {
  const cut = source(`${lines(grantRecord(granted), call('a'))}\n{"v":1,"ty`, 'cut')
  const { events, unread } = await verifyTrail([cut, source(lines(call('b')))], clear)
  expect(unread).toEqual([{ name: 'cut', cause: expect.stringContaining('cut short') }])
  expect(events.map(({ verdict }) => verdict)).toEqual([undefined, undefined, undefined])
})

test('a revocation condemns only the calls after it', async () => {
  const now = Date.now()
  const text = lines(grantRecord(granted), call('before', granted, now), call('after', granted, now + 2000))
  const found = [granted.revoke(undefined, now + 1000)]
  const { events } = await verifyTrail([source(text)], { crypto, revocations: async () => ({ found }) })
  expect(events).toMatchObject([
    { tool: 'after', verdict: { code: 'E_REVOKED' } },
    { type: 'revocation', verdict: undefined },
    { tool: 'before', verdict: undefined },
    { type: 'grant' },
  ])
})

test('a revoked delegation with no call fails as a file, and has a clean history', async () => {
  const found = [granted.revoke()]
  const faultsOf = async (isHistory: boolean) =>
    (
      await verifyTrail([source(lines(granted.wire))], {
        crypto,
        revocations: async () => ({ found }),
        isHistory,
      })
    ).faults
  expect([await faultsOf(false), await faultsOf(true)]).toMatchObject([[{ code: 'E_REVOKED' }], []])
})

test('an anchor is only claimed until a trusted header bears it out', async () => {
  const record = call('a')
  const header = Buffer.alloc(80)
  createHash('sha256').update(Buffer.from(record.action.id, 'hex')).digest().copy(header, 36)
  record.action.ots = {
    status: 'confirmed',
    // SHA-256, then Bitcoin's attestation for block 100.
    proof: Buffer.from('08000588960d73d719010164', 'hex').toString('base64'),
    block_height: 100,
    block_hash: Anchor.blockHash(header),
  }
  const anchorBy = async (headers?: Anchor.Headers) =>
    (await verifyTrail([source(lines(grantRecord(granted), record))], { ...clear, headers })).events[0]
  expect(await anchorBy()).toMatchObject({ anchor: { status: 'claimed' } })
  expect(await anchorBy(async () => header)).toMatchObject({ anchor: { status: 'confirmed', height: 100 } })
})

test('a long log keeps its latest events, and counts the rest', async () => {
  const refusals = Array.from({ length: 2 * mostEvents + 7 }, (_, second) => ({
    v: 1,
    type: 'refusal',
    code: 'unsigned',
    at: new Date(second * 1000).toISOString(),
  }))
  const { events, omitted } = await verifyTrail([source(lines(...refusals))], clear)
  expect([events.length, omitted, events[0].at]).toEqual([
    mostEvents,
    mostEvents + 7,
    (2 * mostEvents + 6) * 1000,
  ])
})

test("of a node's log, a grant keeps its own calls and its sub-delegations', and not its parent's", async () => {
  const middle = granted.subdelegate()
  const [child, sibling] = [middle.subdelegate(), granted.subdelegate()]
  const log = lines(
    ...Object.entries({ granted, child, sibling, middle }).flatMap(([name, by]) => [
      grantRecord(by),
      call(name, by),
    ]),
  )
  const entries = () => under(middle.chain.leaf.id, JsonStream.objects([log]))
  const { events, report } = await verifyTrail([{ name: 'node', entries }], clear)
  expect(events.flatMap((event) => (event.type === 'call' ? event.tool : []))).toEqual(['middle', 'child'])
  expect(report.ok).toBe(true)
})
