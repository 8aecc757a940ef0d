import { appendFileSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, it, vi } from 'vitest'
import { crypto, grant } from '../../test/delegation.ts'
import * as Audit from '../protocol/Audit.ts'
import * as JsonStream from '../protocol/JsonStream.ts'
import * as Wire from '../protocol/Wire.ts'
import { type AuditLog, openAuditLog, readAuditLog, toJsonLines } from './audit-log.ts'

const granted = grant()
let folder: string

beforeEach(() => {
  folder = join(mkdtempSync(join(tmpdir(), 'farebox-audit-')), 'audit')
})

afterEach(() => {
  vi.useRealTimers()
  rmSync(join(folder, '..'), { recursive: true })
})

const fail = (error: unknown) => {
  throw error
}
const files = () => readdirSync(folder).map((name) => join(folder, name))
const verify = () =>
  Audit.verify(JsonStream.objects(toJsonLines(readAuditLog(folder))), {
    crypto,
    revocations: async () => ({ found: [] }),
  })

function addCall(log: AuditLog, index: number) {
  const invocation = { server: 'https://example.com/mcp', tool: 'echo', arguments: { index } }
  const action = granted.stamp(invocation)[Wire.meta.action]
  log.call(granted.chain, {
    v: 1,
    type: 'call',
    at: new Date().toISOString(),
    verdict: 'served',
    ...invocation,
    action,
  })
  log.flush()
}

async function indexes() {
  const found = []
  for await (const record of readAuditLog(folder))
    if (record.type === 'call') found.push(Object(record.arguments).index)
  return found
}

it('keeps the calls of several writers in one file that only its owner can read', async () => {
  const logs = [openAuditLog(folder, fail), openAuditLog(folder, fail)]
  for (let index = 0; index < 10; index++) addCall(logs[index % 2], index)
  expect(await verify()).toMatchObject({ ok: true, actions: 10, contentChecked: 10 })
  expect([folder, ...files()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600])
})

it('carries on in the file of a writer that died in the middle of a line', async () => {
  addCall(openAuditLog(folder, fail), 0)
  appendFileSync(files()[0], '{"v":1,"type":"ca')
  addCall(openAuditLog(folder, fail), 1)
  expect([await indexes(), files().length]).toEqual([[0, 1], 1])
})

it('stays under its cap when each call comes from a new writer', async () => {
  for (let index = 0; index < 100; index++) addCall(openAuditLog(folder, fail, { maxBytes: 100_000 }), index)
  expect(files().reduce((sum, path) => sum + statSync(path).size, 0)).toBeLessThanOrEqual(100_000)
  expect((await indexes()).at(-1)).toBe(99)
  expect(await verify()).toMatchObject({ ok: true })
})

it('drops the oldest calls to stay under its cap, and what is left still verifies', async () => {
  const log = openAuditLog(folder, fail, { maxBytes: 100_000 })
  for (let index = 0; index < 300; index++) addCall(log, index)
  const kept = await indexes()
  for (let index = 0; index < 3000; index++) log.refusal({ v: 1, type: 'refusal', at: '', code: 'unsigned' })
  log.flush()
  expect(files().reduce((sum, path) => sum + statSync(path).size, 0)).toBeLessThanOrEqual(100_000)
  expect(kept.length).toBeGreaterThan(50)
  expect(await indexes()).toEqual(Array.from(kept, (_, index) => 300 - kept.length + index))
  expect(await verify()).toMatchObject({ ok: true, actions: kept.length })
})

it('drops calls that are past its age, even while idle', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'setInterval'] })
  const log = openAuditLog(folder, fail, { maxAgeDays: 2 })
  addCall(log, 0)
  vi.advanceTimersByTime(86_400_000)
  addCall(log, 1)
  vi.advanceTimersByTime(1.5 * 86_400_000)
  expect(await indexes()).toEqual([1])
})

it('reads past a line that a crash cut short, and goes on when its folder is deleted', async () => {
  const log = openAuditLog(folder, fail)
  addCall(log, 0)
  appendFileSync(files()[0], '{"v":1,"type":"ca')
  expect(await indexes()).toEqual([0])
  rmSync(folder, { recursive: true })
  addCall(log, 1)
  expect(await verify()).toMatchObject({ ok: true, actions: 1 })
  appendFileSync(files()[0], '{"v":2}\n')
  await expect(indexes()).rejects.toThrow(/format 2/)
})

it('reports a write that fails without failing the call', async () => {
  const errors: unknown[] = []
  const log = openAuditLog(folder, (error) => errors.push(error))
  writeFileSync(folder, '')
  addCall(log, 0)
  rmSync(folder)
  addCall(log, 1)
  expect(errors).toHaveLength(1)
  expect(await verify()).toMatchObject({ ok: true, actions: 1 })
})
