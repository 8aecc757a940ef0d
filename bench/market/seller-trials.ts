import { units } from '../../server/database.ts'
import type { Person } from '../../test/chain.ts'
import type { Account } from './accounts.ts'
import type { Browser } from './browser.ts'
import type { Trials } from './procedures.ts'
import { indexed, type Stage } from './stage.ts'

/** `newcomer` is signed in on `browser`, and has listed nothing. */
export async function sellerTrials(
  stage: Stage,
  accounts: Account[],
  newcomer: Person,
  browser: Browser,
): Promise<Trials<'operate' | 'hosting'>> {
  const { db, chain, up } = stage
  const source = { kind: 'mcp', url: `${up.file.node.url}/s/1/mcp`, key: 'the first key' } as const
  const draft = { source, tools: ['echo'], name: 'Draft', summary: '', category: 'mcp:test', price: 1n }
  const addDraft = async ({ api }: Pick<Account, 'api'>): Promise<{ id: string }> =>
    (await api.hosting.add(draft)).service
  const dropDrafts = async ({ address }: Account): Promise<number> =>
    (await db.hostedService.deleteMany({ where: { operator: address, serviceId: null } })).count
  const dropConnections = async ({ address }: Account): Promise<number> =>
    (await db.connectedNode.deleteMany({ where: { operator: address } })).count
  const sums = await db.session.groupBy({
    by: ['operator'],
    where: { operator: { in: accounts.map(({ address }) => address) } },
    _sum: { spent: true },
  })
  const grossOf = new Map(sums.map(({ operator, _sum }) => [operator, units(_sum.spent)]))

  return {
    operate: {
      overview: {
        input: () => ({ page: 1 }),
        check: ({ earnings }, { address }) => earnings.gross === grossOf.get(address),
      },
      activity: { check: ({ nodes }, { listing }) => nodes[0]?.services.includes(listing.id) },
      fuel: { input: ({ address }) => ({ address }), check: ({ balance }) => balance > 0n },
      sessions: {
        input: () => ({}),
        check: ({ sessions }, { kind }) => sessions.length >= (kind === 'heavy' ? 25 : 1),
      },
      settle: {
        waitsFor: 'a block',
        async input({ person, listing }) {
          const { id } = await chain.session({ buyer: person, service: listing })
          await indexed(stage)
          return { id }
        },
        check: (settling) => settling !== 'requested',
      },
      connect: { input: ({ node }) => node, check: (_, account) => dropConnections(account) },
      disconnect: {
        async input({ api, node }) {
          await api.operate.connect(node)
          return { url: node.url.replace(/\/mcp$/, '') }
        },
        check: async (_, account) => (await dropConnections(account)) === 0,
      },
    },
    hosting: {
      offer: { check: ({ packs, obstacle }) => packs.length > 0 && !obstacle },
      node: { check: (node, { listing }) => node?.services[0]?.serviceId === listing.id },
      inspect: { waitsFor: 'an upstream', input: () => source, check: ({ tools }) => tools.length > 0 },
      add: { input: () => draft, check: (_, account) => dropDrafts(account) },
      consent: { check: (signature) => signature.length === 132 },
      replaceKey: {
        input: async (account) => ({ ...(await addDraft(account)), key: 'another key' }),
        check: (_, account) => dropDrafts(account),
      },
      remove: { input: addDraft, check: async (_, account) => (await dropDrafts(account)) === 0 },
      setRunning: {
        input: () => ({ isRunning: true }),
        check: (_, { address }) => db.hostedNode.count({ where: { operator: address, goal: 'serving' } }),
      },
      config: { check: ({ config }) => JSON.stringify(config).includes('pack:time') },
      removeNode: {
        browser,
        input: async () => void (await addDraft({ api: stage.as(newcomer) })),
        async check() {
          await db.hostedNode.deleteMany({ where: { operator: newcomer.address, goal: 'deleted' } })
          return (await db.hostedNode.count({ where: { operator: newcomer.address } })) === 0
        },
      },
    },
  }
}
