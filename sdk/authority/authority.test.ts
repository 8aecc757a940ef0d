import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { crypto, grant, newKey, type TestGrant, verdictOf } from '../../test/delegation.ts'
import { cutOffRelay, healthyRelay, relaysAt, scriptedRelay } from '../../test/relays.ts'
import * as Action from '../protocol/Action.ts'
import * as Envelope from '../protocol/Envelope.ts'
import * as McpScope from '../protocol/McpScope.ts'
import * as Revocation from '../protocol/Revocation.ts'
import * as Wire from '../protocol/Wire.ts'
import { revocationEvent } from '../relays/event.ts'
import { publishRevocation } from '../relays/publish.ts'
import { type AuthorityOptions, createAuthority } from './authority.ts'
import { memoryTables, tableAuthorityStore } from './table-store.ts'

const server = 'https://example.com/~me/mcp?k=a%20b'
const search = { server, tool: 'search', arguments: { q: 'bitcoin' } }

function open(relays: AuthorityOptions['relays'] = 'none', store = tableAuthorityStore(memoryTables())) {
  const clock = { ahead: 0 }
  const now = () => Date.now() + clock.ahead
  const authority = createAuthority({ crypto, store, relays, now })
  onTestFinished(authority.close)
  let calls = 0
  const callBy = (granted: TestGrant, invocation = search) => ({
    ...invocation,
    principals: 'anyone' as const,
    meta: granted.stamp(invocation, now() + calls++),
  })
  const admit = (granted: TestGrant, invocation = search) =>
    verdictOf(authority.admit(callBy(granted, invocation)))
  return { authority, clock, store, callBy, admit }
}

it('with a full store of revocations, still stores those of delegations that sessions use, and obeys the rest', async () => {
  const store = tableAuthorityStore(memoryTables())
  const authority = createAuthority({ crypto, store, relays: 'none', mostRevocations: 2 })
  onTestFinished(authority.close)
  const [paying, idle, first] = [grant(), grant(), grant()]
  const admit = ({ stamp, delegationId }: TestGrant) =>
    verdictOf(authority.admit({ ...search, principals: 'anyone', delegationId, meta: stamp(search) }))
  for (const { wire } of [paying, idle]) await authority.register(wire)
  expect(await admit(paying)).toBe('accepted')

  const verdicts = []
  for (const each of [first, grant(), grant(), first, idle, paying])
    verdicts.push(await verdictOf(authority.revoke(each.revoke())))
  expect(verdicts).toEqual(['accepted', 'accepted', 'unchecked', 'accepted', 'unchecked', 'accepted'])
  expect(await store.countRevocations()).toBe(3)
  expect([await admit(paying), await admit(idle)]).toEqual(['E_REVOKED', 'E_REVOKED'])
})

describe('admit', () => {
  it('tells a missing action from a delegation that must be registered', async () => {
    const { authority, callBy } = open()
    const call = callBy(grant())
    for (const meta of [undefined, null, {}, 'text']) {
      await expect(authority.admit({ ...call, meta })).rejects.toHaveProperty('data', { code: 'unsigned' })
    }
    await expect(authority.admit(call)).rejects.toHaveProperty('data', {
      code: 'unsigned',
      reason: 'unregistered',
    })
  })

  it('takes only the principals and the delegation that are demanded', async () => {
    const { authority, callBy } = open()
    const root = grant()
    const sub = root.subdelegate()
    await authority.register(sub.wire)
    const admit = (granted: TestGrant, demand: object) =>
      verdictOf(authority.admit({ ...callBy(granted), ...demand }))
    expect(await admit(sub, { principals: [root.principal.address], delegationId: root.delegationId })).toBe(
      'accepted',
    )
    expect(await admit(sub, { principals: [root.agent.address] })).toBe('E_DELEGATION_MISMATCH')
    expect(await admit(sub, { principals: [] })).toBe('E_DELEGATION_MISMATCH')
    expect(await admit(root, { delegationId: sub.chain.leaf.id })).toBe('E_DELEGATION_MISMATCH')
  })

  it('wants the scope to name the very tool, quoted or not', async () => {
    const { authority, callBy } = open()
    const granted = grant({
      scopes: [McpScope.grant({ server, tool: 'search' }), McpScope.grant({ server, tool: '*' })],
    })
    await authority.register(granted.wire)
    const declaring = (tool: string, declared: string) => {
      const call = { ...search, tool, principals: 'anyone' as const }
      const { content } = callBy(grant(), call).meta[Wire.meta.action]
      const fields = {
        ...callBy(granted).meta[Wire.meta.action],
        content,
        scope_exercised: `mcp:invoke(server="${server}",tool=${declared})`,
      }
      const action = Envelope.sign(Action.draft(crypto, fields), granted.agent)
      return verdictOf(authority.admit({ ...call, meta: { [Wire.meta.action]: action } }))
    }
    expect(await declaring('search', 'search')).toBe('accepted')
    expect(await declaring('*', '"*"')).toBe('accepted')
    expect(await declaring('*', 'search')).toBe('E_SCOPE_DENIED')
    expect(await declaring('delete', 'search')).toBe('E_SCOPE_DENIED')
    expect(await declaring('delete', '"*"')).toBe('E_SCOPE_DENIED')
    expect(await declaring('delete', '*')).toBe('E_SCOPE_DENIED')
  })

  it('counts against every link, so that sub-delegating resets nothing', async () => {
    const { authority, admit } = open()
    const root = grant({ scopes: [McpScope.grant({ server, maxInvocations: 3 })] })
    const narrow = root.subdelegate({ scopes: [McpScope.grant({ server, maxInvocations: 1 })] })
    const wide = root.subdelegate()
    for (const each of [narrow, wide]) await authority.register(each.wire)
    const verdicts = []
    for (const each of [narrow, narrow, root, wide, wide, root]) verdicts.push(await admit(each))
    expect(verdicts).toEqual([
      'accepted',
      'E_SCOPE_DENIED',
      'accepted',
      'accepted',
      'E_SCOPE_DENIED',
      'E_SCOPE_DENIED',
    ])
  })

  it('uses nothing up before commit, which looks again at revocation and time', async () => {
    const { authority, callBy, clock } = open()
    const granted = grant()
    await authority.register(granted.wire)
    const call = callBy(granted)
    const [first, again, slow, overtaken] = await Promise.all(
      [call, call, callBy(granted), callBy(granted)].map(authority.check),
    )
    expect([await verdictOf(first.commit()), await verdictOf(again.commit())]).toEqual([
      'accepted',
      'already used',
    ])
    clock.ahead = 125_000
    expect(await verdictOf(slow.commit())).toBe('E_STALE')
    clock.ahead = 0
    await authority.revoke(granted.revoke())
    expect(await verdictOf(overtaken.commit())).toBe('E_REVOKED')
  })
})

describe('a revocation that is handed in', () => {
  it("ends a link's descendants but not its parent, whatever its date", async () => {
    const { authority, admit } = open()
    const root = grant()
    const middle = root.subdelegate()
    const leaf = middle.subdelegate()
    await authority.register(leaf.wire)
    await authority.revoke(middle.revoke(middle.agent, Date.now() + 3_600_000))
    expect([await admit(root), await admit(middle), await admit(leaf)]).toEqual([
      'accepted',
      'E_REVOKED',
      'E_REVOKED',
    ])
  })

  it("holds when it comes before the delegation, and a stranger's never does", async () => {
    const { authority, admit } = open()
    const [revoked, kept, stranger] = [grant(), grant(), newKey()]
    const junk = Envelope.sign(
      Revocation.draft(crypto, { ...kept.chain.leaf, principal: stranger.address }),
      stranger,
    )
    for (const early of [revoked.revoke(), junk]) await authority.revoke(early)
    expect(await verdictOf(authority.register(revoked.wire))).toBe('E_REVOKED')
    await authority.register(kept.wire)
    expect(await verdictOf(authority.revoke(junk))).toBe('E_REVOKER_UNAUTHORIZED')
    expect([await admit(revoked), await admit(kept)]).toEqual(['E_REVOKED', 'accepted'])
  })

  it('binds another server on the same store at once', async () => {
    const one = open()
    const other = open('none', one.store)
    const granted = grant()
    await one.authority.register(granted.wire)
    expect(await other.admit(granted)).toBe('accepted')
    await one.authority.revoke(granted.revoke())
    expect(await other.admit(granted)).toBe('E_REVOKED')
  })
})

describe('with relays', () => {
  const patiently = { timeout: 20_000 }

  it('hears of a revocation as it is published, and keeps it when the relay dies', async () => {
    const relay = await healthyRelay()
    const { authority, admit, clock } = open(relaysAt([relay.url]))
    const granted = grant()
    await authority.register(granted.wire)
    expect(await admit(granted)).toBe('accepted')
    await relay.restart()
    await publishRevocation(relaysAt([relay.url]), granted.revoke())
    await expect.poll(() => admit(granted), patiently).toBe('E_REVOKED')
    await relay.pause()
    clock.ahead = 61_000
    expect(await admit(granted)).toBe('E_REVOKED')
  })

  it('acts on the live subscription alone', async () => {
    const granted = grant()
    let announce: (() => void) | undefined
    const url = await scriptedRelay(([, subscription, filter], send) => {
      send('EOSE', subscription)
      if (!Object(filter)['#t'])
        announce = () => send('EVENT', subscription, revocationEvent(crypto, granted.revoke()))
    })
    const { authority, admit } = open(relaysAt([url]))
    await authority.register(granted.wire)
    await expect.poll(() => announce, patiently).toBeDefined()
    announce?.()
    await expect.poll(() => admit(granted), patiently).toBe('E_REVOKED')
  })

  it('trusts a clear answer for a minute at most, and recovers with the relay', async () => {
    const relay = await healthyRelay()
    const { authority, admit, clock } = open(relaysAt([relay.url]))
    const granted = grant()
    await authority.register(granted.wire)
    await relay.pause()
    clock.ahead = 35_000
    expect(await admit(granted)).toBe('accepted')
    clock.ahead = 60_000
    expect(await admit(granted)).toBe('unchecked')
    await relay.restart()
    clock.ahead = 63_000
    expect(await admit(granted)).toBe('accepted')
  })

  it("refreshes the answer off the call's path", async () => {
    vi.useFakeTimers({ toFake: ['setInterval'] })
    onTestFinished(() => void vi.useRealTimers())
    let [queries, isAnswering] = [0, true]
    const url = await scriptedRelay(([, subscription, filter], send, hangUp) => {
      if (!Object(filter)['#t']) return
      queries++
      isAnswering ? send('EOSE', subscription) : hangUp()
    })
    const { authority, admit, clock } = open(relaysAt([url]))
    const granted = grant()
    await authority.register(granted.wire)
    for (let call = 0; call < 10; call++) await admit(granted)
    expect(queries).toBe(1)
    clock.ahead = 31_000
    vi.advanceTimersByTime(5000)
    await vi.waitUntil(() => queries === 2, patiently)
    isAnswering = false
    clock.ahead = 61_000
    expect([await admit(granted), queries]).toEqual(['accepted', 2])
  })

  it('does not let junk about one delegation stop those that share its query', async () => {
    const [buried, ...others] = [grant(), grant(), grant()]
    const { authority } = open(relaysAt([await cutOffRelay([buried.chain.leaf.id])]))
    const verdicts = await Promise.all(
      [buried, ...others].map(({ wire }) => verdictOf(authority.register(wire))),
    )
    expect(verdicts).toEqual(['unchecked', 'accepted', 'accepted'])
  })

  it('refuses a quorum that could never be met', () => {
    expect(() => open(relaysAt(['wss://relay.example', 'wss://RELAY.example/'], { quorum: 2 }))).toThrow(
      /quorum of 2/,
    )
  })
})
