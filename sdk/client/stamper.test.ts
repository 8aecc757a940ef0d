import { afterEach, expect, it, onTestFinished, vi } from 'vitest'
import { crypto, grant } from '../../test/delegation.ts'
import { createAuthority } from '../authority/authority.ts'
import { memoryTables, tableAuthorityStore } from '../authority/table-store.ts'
import type * as AuditRecord from '../protocol/AuditRecord.ts'
import { Refusal } from '../protocol/Refusal.ts'
import { RpcError } from '../protocol/RpcError.ts'
import { createStamper } from './stamper.ts'

const call = { server: 'https://example.com/mcp', tool: 'search', arguments: { q: 'a secret' } }
const { wire, agent } = grant()
const fetch = async () => Response.json({})
const stamper = (audit?: AuditRecord.Sink) =>
  createStamper({ chain: wire, signer: agent, crypto, fetch, audit })

afterEach(() => void vi.useRealTimers())

it('runs identical calls made in one millisecond, from one process or two', async () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  const authority = createAuthority({ crypto, store: tableAuthorityStore(memoryTables()), relays: 'none' })
  onTestFinished(authority.close)
  await authority.register(wire)
  const post = vi.fn((meta: unknown) => authority.admit({ ...call, meta, principals: 'anyone' }))
  const first = stamper()
  await Promise.all([first.send(call, post), first.send(call, post)])
  expect(post).toHaveBeenCalledTimes(2)
  await stamper().send(call, post)
  expect(post.mock.calls.length).toBeGreaterThan(3)
})

it('records what became of each call, and a refusal only as hashes', async () => {
  const records: object[] = []
  const recording = stamper({
    call: (_chain, record) => records.push(record),
    refusal: (record) => records.push(record),
  })
  const endings = [
    { content: [] },
    { content: [], isError: true },
    new RpcError(-32602, 'bad'),
    new Error('timed out'),
    new RpcError(402, 'pay'),
  ]
  for (const ending of endings) {
    await recording
      .send(call, () => (ending instanceof Error ? Promise.reject(ending) : Promise.resolve(ending)))
      .catch(() => {})
  }
  const verdicts = ['served', 'failed', 'failed', 'unknown'].map((verdict) => ({ verdict, ...call }))
  expect(records).toMatchObject([...verdicts, { type: 'refusal', code: '402' }])
  expect(JSON.stringify(records.at(-1))).not.toContain('secret')
})

it('gives up on a server that never remembers the delegation', async () => {
  const post = vi.fn(() => Promise.reject(new Refusal('unsigned', 'Who?', 'unregistered')))
  await expect(stamper().send(call, post)).rejects.toThrow('unsigned')
  expect(post).toHaveBeenCalledTimes(5)
})
