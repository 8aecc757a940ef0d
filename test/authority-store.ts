import { expect, it } from 'vitest'
import type { AuthorityStore, Use } from '../sdk/authority/store.ts'
import { grant } from './delegation.ts'

export interface StoreUnderTest {
  store: AuthorityStore
  /** The same data, as a restarted server would find it. */
  reopen(): Promise<AuthorityStore>
}

/** What every `AuthorityStore` must do. `open` gives an empty one that keeps about `linkBytes` of links. */
export function behavesAsAuthorityStore(open: (linkBytes?: number) => Promise<StoreUnderTest>): void {
  const allowance = (key: string, limit: number, expiresAt = 9_000_000) => ({ key, limit, expiresAt })
  const use = (actionId: string, rest: Partial<Use> = {}): Use => ({
    actionId,
    signedAt: 5000,
    revokers: [],
    allowances: [],
    ...rest,
  })

  it('lets one of many racing uses of an action through', async () => {
    const { store } = await open()
    const outcomes = await Promise.all(Array.from({ length: 20 }, () => store.consume(use('a'))))
    expect(outcomes.sort()).toEqual([...Array(19).fill('already used'), 'consumed'])
  })

  it('never lets racing actions pass a limit', async () => {
    const { store } = await open()
    const allowances = [[allowance('root', 5)]]
    const outcomes = await Promise.all(
      Array.from({ length: 20 }, (_, index) => store.consume(use(`${index}`, { allowances }))),
    )
    expect(outcomes.filter((outcome) => outcome === 'consumed')).toHaveLength(5)
  })

  it('charges every link or none, and takes the next allowance of a link when one is spent', async () => {
    const { store } = await open()
    const [root, spare, leaf] = [allowance('root', 2), allowance('spare', 1), allowance('leaf', 1)]
    const outcomes = []
    for (const [id, allowances] of [
      ['a', [[root], [leaf]]],
      ['b', [[root], [leaf]]],
      ['b', [[root]]],
      ['c', [[root, spare]]],
      ['d', [[root, spare]]],
    ] as [string, Use['allowances']][]) {
      outcomes.push(await store.consume(use(id, { allowances })))
    }
    expect(outcomes).toEqual(['consumed', 'exhausted', 'consumed', 'consumed', 'exhausted'])
  })

  it('keeps links, revocations, used actions and counts through a restart', async () => {
    const opened = await open()
    const { wire, revoke, principal, agent } = grant()
    const { id } = wire.delegation
    const allowances = [[allowance('root', 1)]]
    const revocation = revoke()
    await opened.store.revoke(revocation)
    await opened.store.register([wire.delegation])
    await opened.store.consume(use('a', { allowances }))

    const store = await opened.reopen()
    const [byPrincipal, byAgent] = [principal, agent].map(({ address }) => ({ delegationId: id, address }))
    const revoked = { ...byPrincipal, signedAt: revocation.signed_at }
    await store.revoke(revocation)
    expect(await store.countRevocations()).toBe(1)
    expect(await store.link(id)).toEqual(wire.delegation)
    expect(await store.revoked([byAgent])).toBeUndefined()
    expect(await store.revoked([byAgent, byPrincipal])).toEqual(revoked)
    expect(await store.consume(use('b', { revokers: [byPrincipal] }))).toEqual(revoked)
    expect(await store.consume(use('a'))).toBe('already used')
    expect(await store.consume(use('b', { allowances }))).toBe('exhausted')
  })

  it('never takes a pruned action again, and keeps the counts of links that go on', async () => {
    const opened = await open()
    const allowances = [[allowance('root', 1)]]
    await opened.store.consume(use('old', { allowances }))
    await opened.store.prune(Date.now())
    const store = await opened.reopen()
    expect(await store.consume(use('old'))).toBe('already used')
    expect(await store.consume(use('new', { signedAt: 5001, allowances }))).toBe('exhausted')
    expect(await store.consume(use('new', { signedAt: 5001 }))).toBe('consumed')
  })

  it('forgets the oldest links when it is full', async () => {
    const { store } = await open(3000)
    const links = Array.from({ length: 12 }, () => grant().wire.delegation)
    for (const link of links) await store.register([link])
    const kept = await Promise.all(links.map(async ({ id }) => Boolean(await store.link(id))))
    expect([kept.slice(0, 6), kept.slice(-3)]).toEqual([Array(6).fill(false), Array(3).fill(true)])
  })
}
