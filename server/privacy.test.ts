import { getTRPCErrorFromUnknown } from '@trpc/server'
import superjson from 'superjson'
import type { Address } from 'viem'
import { afterAll, describe, expect, test } from 'vitest'
import { agents } from '../test/privacy/agents.ts'
import { type Area, type Case, secret } from '../test/privacy/case.ts'
import { delegations } from '../test/privacy/delegations.ts'
import { hosting } from '../test/privacy/hosting.ts'
import { marketplace } from '../test/privacy/marketplace.ts'
import { startServer } from '../test/server.ts'
import { appRouter } from './router.ts'

/** The marketplace goes last, since it notes the owner's balance. */
const areas: Area[] = [agents, delegations, hosting, marketplace]

const server = await startServer()
afterAll(server.stop)
const [owner, stranger] = [await server.chain.buyer(), await server.chain.buyer()]
const cases: Record<string, Case> = {}
for (const area of areas) Object.assign(cases, await area(server, owner, stranger))
await server.index()

const ofKind = (...kinds: Case['kind'][]) =>
  Object.keys(cases).filter((path) => kinds.includes(cases[path].kind))

/** The answer as it would go over the wire, or the error's code and message. */
async function attempt(user: Address | undefined, path: string): Promise<{ text: string; code?: string }> {
  const procedure = path.split('.').reduce((caller, name) => caller[name], server.as(user) as never) as (
    input: unknown,
  ) => Promise<unknown>
  try {
    const answer = await procedure(cases[path].input)
    // A subscription is judged by its first value.
    if (Symbol.asyncIterator in Object(answer))
      for await (const first of answer as AsyncIterable<unknown>) return { text: superjson.stringify(first) }
    return { text: superjson.stringify(answer) }
  } catch (error) {
    const { code, message } = getTRPCErrorFromUnknown(error)
    return { text: message, code }
  }
}

/** Every row of every table, so that no write goes unseen. */
async function rows(): Promise<string[]> {
  const tables = await server.db.$queryRaw<
    { name: string }[]
  >`SELECT tablename::text AS name FROM pg_tables WHERE schemaname = 'public'`
  const query = tables
    .map(({ name }) => `SELECT '${name} ' || t::text AS row FROM "${name}" t`)
    .join(' UNION ALL ')
  return (await server.db.$queryRawUnsafe<{ row: string }[]>(`${query} ORDER BY 1`)).map(({ row }) => row)
}

test('every procedure has a case in test/privacy/', () => {
  expect(Object.keys(cases).sort()).toEqual(Object.keys(appRouter._def.procedures).sort())
})

test.each(ofKind('public'))('%s answers anyone, with nothing private, and changes nothing', async (path) => {
  const before = await rows()
  for (const user of [undefined, stranger.address]) {
    const { text, code } = await attempt(user, path)
    expect(code, text).toBeUndefined()
    expect(text).not.toContain(secret)
  }
  expect(await rows()).toEqual(before)
})

describe.each(ofKind('signed-in', 'reads', 'writes'))('%s', (path) => {
  test('refuses a visitor', async () => {
    expect((await attempt(undefined, path)).code).toBe('UNAUTHORIZED')
  })

  test("shows a stranger nothing of the owner's, and changes nothing of theirs", async () => {
    const [before, known] = [await rows(), cases[path]]
    const { text, code } = await attempt(stranger.address, path)
    expect([undefined, 'NOT_FOUND', 'FORBIDDEN'], text).toContain(code)
    expect(text).not.toContain(secret)
    if (known.kind === 'reads') expect(text).not.toContain(known.shows)
    const after = await rows()
    const touched = [
      ...before.filter((row) => !after.includes(row)),
      ...after.filter((row) => !before.includes(row)),
    ]
    expect(
      touched.filter(
        (row) => !row.includes(stranger.address) || row.includes(owner.address) || row.includes(secret),
      ),
    ).toEqual([])
  })
})

// These come last, and show that the inputs above did aim at something.
test.each(ofKind('reads'))('%s shows the owner what it hid from the stranger', async (path) => {
  expect((await attempt(owner.address, path)).text).toContain((cases[path] as { shows: string }).shows)
})

test.each(ofKind('writes'))('%s does write for the owner', async (path) => {
  const before = await rows()
  const { text, code } = await attempt(owner.address, path)
  expect(code, text).toBeUndefined()
  expect(await rows()).not.toEqual(before)
})
