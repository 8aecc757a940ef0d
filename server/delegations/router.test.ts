import { afterAll, expect, test } from 'vitest'
import * as AuditRequest from '../../sdk/protocol/AuditRequest.ts'
import type { Signer } from '../../sdk/protocol/Bip322.ts'
import { person } from '../../test/chain.ts'
import { grant, type TestGrant } from '../../test/delegation.ts'
import { startServer } from '../../test/server.ts'
import { handOver } from './hand-over.ts'

const server = await startServer()
afterAll(server.stop)
const { chain } = server
const newcomer = () => server.as(person().address).delegations
const idsOf = ({ chain }: TestGrant) => ({ id: chain.leaf.id, rootId: chain.root.id })

test('only what its signers signed is kept', async () => {
  const [granted, { save, list }] = [grant(), newcomer()]
  const widened = { ...granted.wire.delegation, scopes: ['ln:send'] }
  await expect(save({ chain: widened })).rejects.toMatchObject({
    code: 'BAD_REQUEST',
    message: expect.stringContaining('E_BAD_ID'),
  })
  await expect(save({ chain: granted.wire, revocation: grant().revoke() })).rejects.toThrow('does not end')
  const padded = { ...granted.wire.delegation, padding: 'x'.repeat(600_000) }
  await expect(save({ chain: padded })).rejects.toThrow('512 kB')
  expect((await list({})).grants).toEqual([])
})

test('a stale copy erases no name, key or revocation, and any text survives', async () => {
  const [granted, { save, get }] = [grant({ scopes: ['mcp:invoke(tool="a\u0000b")'] }), newcomer()]
  const kept = {
    chain: granted.wire,
    name: 'Laptop\u0000',
    key: person().address,
    revocation: granted.revoke(),
  }
  await save(kept)
  await save({ chain: granted.wire })
  expect(await get(idsOf(granted))).toMatchObject(kept)
})

test('the list is paged, newest first', async () => {
  const { save, list } = newcomer()
  for (let index = 0; index < 21; index++) await save({ chain: grant().wire, name: `${index}` })
  const first = await list({})
  const second = await list({ cursor: first.next })
  expect([first.grants.length, first.grants[0].name, second.next]).toEqual([20, '20', undefined])
  expect(second.grants).toMatchObject([{ name: '0' }])
})

test("a grant's money is its owner's keys and sessions under it, and a sub-delegation's is only its own", async () => {
  const [owner, service, root] = [await chain.buyer(), await chain.service(), grant()]
  const [sub, { delegationId }] = [root.subdelegate(), root]
  const { save, money } = server.as(owner.address).delegations
  const [rootKey, subKey, movedKey] = [person(), person(), person()]
  for (const key of [rootKey, subKey]) await chain.budget({ owner, key, delegationId })
  await chain.budget({ owner, key: movedKey, delegationId: grant().delegationId })
  await save({ chain: root.wire, key: rootKey.address })
  await save({ chain: sub.wire, key: subKey.address })
  await save({ chain: root.subdelegate().wire, key: movedKey.address })
  const own = await chain.session({ buyer: owner, service, delegationId })
  await chain.session({ buyer: owner, service })
  await chain.session({ buyer: await chain.buyer(), service, delegationId })
  await server.index()

  const [ofRoot, ofSub] = [await money(idsOf(root)), await money(idsOf(sub))]
  expect(new Set(ofRoot.keys.map(({ key }) => key))).toEqual(new Set([rootKey.address, subKey.address]))
  expect(ofRoot).toMatchObject({ open: [{ id: own.id }], endpoints: [service.endpoint] })
  expect(ofSub).toMatchObject({ keys: [{ key: subKey.address }], open: [] })
})

test('the whole chain is handed to its agent, and to nobody else', async () => {
  const root = grant()
  const sub = root.subdelegate()
  const { rootId } = idsOf(sub)
  await newcomer().save({ chain: sub.wire, key: person().address })
  async function ask(signer: Signer, origin = server.env.origin) {
    const authorization = await AuditRequest.authorization(`${origin}/api/delegations/${rootId}`, signer)
    return handOver(server, rootId, new Headers({ authorization, host: new URL(origin).host }))
  }

  expect(await (await ask(sub.agent)).json()).toEqual(sub.wire)
  expect((await ask(root.agent)).status).toBe(404)
  expect((await ask({ ...root.agent, address: sub.agent.address })).status).toBe(401)
  expect((await ask(sub.agent, 'https://other.example')).status).toBe(401)
})
