import { expect, test } from 'vitest'
import { grant } from '../../test/delegation.ts'
import { readImport } from './files.ts'

const root = grant()
const middle = root.subdelegate()
const last = middle.subdelegate()
const file = (value: unknown) => new Blob([JSON.stringify(value, null, 2)])
const nothingKept = async () => undefined

test('links and a revocation are put together from files in any order', async () => {
  const revocation = middle.revoke()
  const files = [last.chain.leaf.envelope, revocation, root.wire.delegation, middle.chain.leaf.envelope].map(
    file,
  )
  expect(await readImport(files, nothingKept)).toEqual({ chain: last.chain, revocation })
})

test('a lone sub-delegation or revocation joins the delegation that is kept', async () => {
  const kept = async (id: string) => (id === root.chain.leaf.id ? root.chain : undefined)
  expect((await readImport([file(middle.chain.leaf.envelope)], kept)).chain).toEqual(middle.chain)
  expect((await readImport([file(root.revoke())], kept)).revocation).toBeDefined()
  await expect(readImport([file(last.chain.leaf.envelope)], kept)).rejects.toThrow('first or with it')
})

test('a file that PowerShell saved is read', async () => {
  const saved = new Blob([Buffer.from(`\uFEFF${JSON.stringify(last.wire)}\r\n`, 'utf16le')])
  expect((await readImport([saved], nothingKept)).chain).toEqual(last.chain)
})

test.each([
  ['one delegation at a time', [root.wire, grant().wire]],
  ['does not end this delegation', [root.wire, grant().revoke()]],
  ['Sign one for now', [root.wire, root.revoke(root.agent, Date.now() + 3_600_000)]],
  ['over 512 kB', [{ padding: 'x'.repeat(600_000) }]],
])('says: %s', async (cause, values) => {
  await expect(readImport(values.map(file), nothingKept)).rejects.toThrow(cause)
})
