import assert from 'node:assert/strict'
import { readdirSync } from 'node:fs'
import { dirname } from 'node:path'
import * as AuditRequest from '../../sdk/protocol/AuditRequest.ts'
import * as Market from '../../sdk/protocol/Market.ts'
import { person } from '../../test/chain.ts'
import { Browser } from './browser.ts'
import { firstService, operatorAt, services, toolsOf } from './listings.ts'
import { answers, searches, zipf } from './searches.ts'
import type { Case, Turn } from './timing.ts'

type Route = Omit<Case, 'name'> & { kind?: string }
type Text = string | ((turn: Turn) => string)

const textOf = (text: Text, turn: Turn): string => (typeof text === 'string' ? text : text(turn))

/** A GET whose whole answer is timed, and must hold a text. */
function get(path: Text, shows: Text, kind?: string): Route {
  return {
    kind,
    isPublic: true,
    async run(turn) {
      const url = textOf(path, turn)
      const body = await turn.timed(async () => (await turn.browser.fetch(url)).arrayBuffer())
      assert.ok(Buffer.from(body).includes(textOf(shows, turn)), `${url} lacks "${textOf(shows, turn)}"`)
    },
  }
}

/** A page that asks a visitor to sign in. */
function own(path: Text, shows: Text): Route {
  return get(path, (turn) => (turn.isSignedIn ? textOf(shows, turn) : 'Sign in to'))
}

function tools(kind: string, query: (turn: number) => { q?: string; offset?: string }): Route {
  return {
    kind,
    isPublic: true,
    isSearch: true,
    async run({ number, browser, timed }) {
      const asked = { ...query(number), limit: '20' }
      const text = await timed(() => browser.text(`/api/tools?${new URLSearchParams(asked)}`))
      const [best] = Market.toolPage.parse(JSON.parse(text)).tools
      assert.ok(asked.q ? answers(asked.q, best?.description) : best, `${asked.q}: ${text.slice(0, 300)}`)
    },
  }
}

const serviceAt = ({ number }: Turn): number => firstService + zipf(services, number)
const withWords = (path: string) => (turn: Turn) =>
  path + encodeURIComponent(searches['two words'](turn.number))

const pages: Record<string, Route[]> = {
  '/': [
    get('/', 'aria-label="Services"'),
    { ...get(withWords('/?q='), 'aria-label="Services"', 'searching'), isSearch: true },
  ],
  '/services/[id]': [
    get(
      (turn) => `/services/${serviceAt(turn)}`,
      (turn) => toolsOf(serviceAt(turn))[0]?.name ?? assert.fail(),
    ),
  ],
  '/operators/[address]': [get(({ account }) => `/operators/${account.address}`, 'href="/services/')],
  '/stake': [get('/stake', 'href="/operators/')],
  '/connect': [get('/connect', 'Connect an agent')],
  '/audit': [get('/audit', 'What an agent did')],
  '/budgets': [own('/budgets', 'New budget')],
  '/delegations': [get('/delegations', 'New delegation')],
  '/delegations/new': [get('/delegations/new', 'Say what an agent may call')],
  '/delegations/[id]': [get(({ account }) => `/delegations/${account.granted.chain.leaf.id}`, 'Delegation')],
  '/operate': [own('/operate', 'Host a service')],
  '/operate/new': [own('/operate/new', 'Choose what to sell')],
  '/operate/move': [own('/operate/move', 'Your listings keep their ids')],
  '/agents': [own('/agents', ({ account }) => account.agent.id)],
  '/agents/new': [own('/agents/new?template=table', 'Biggest order')],
  '/agents/[id]': [own(({ account }) => `/agents/${account.agent.id}`, 'convert CSV to JSON')],
  '/agents/[id]/edit': [own(({ account }) => `/agents/${account.agent.id}/edit`, 'convert CSV to JSON')],
  '/agents/runs/[id]': [own(({ account }) => `/agents/runs/${account.runId}`, 'Biggest order')],
}

const bearer = (token: string): { headers: Record<string, string> } => ({
  headers: { authorization: `Bearer ${token}` },
})

const handlers = (web: string): Record<string, Route[]> => ({
  // Each procedure has a case of its own.
  '/api/trpc/[trpc]': [],
  '/api/market': [get('/api/market', 'paymentManager')],
  '/api/tools': [
    ...Object.entries(searches).map(([kind, search]) => tools(kind, (turn) => ({ q: search(turn) }))),
    tools('best ranked, at any depth', (turn) => ({ offset: `${zipf(10_000, turn)}` })),
  ],
  '/discovery/resources': [
    get(({ number }) => `/discovery/resources?offset=${zipf(170_000, number)}`, '"payTo"', 'at any depth'),
    get(
      ({ number }) => `/discovery/resources?payTo=${operatorAt(2 + zipf(50, number))}`,
      '"payTo"',
      'by payee',
    ),
  ],
  '/discovery/search': [get(withWords('/discovery/search?query='), '"payTo"')],
  '/connect/farebox.mjs': [get('/connect/farebox.mjs', 'tools/call')],
  '/connect/farebox.mcpb': [get('/connect/farebox.mcpb', 'manifest.json')],
  '/budgets/sessions.csv': [
    {
      kind: 'first rows',
      run: async ({ browser, timed }) =>
        void (await timed(() => browser.readUntil('/budgets/sessions.csv', /,settled,/))),
    },
  ],
  '/api/auth/[...nextauth]': [
    {
      kind: 'signing in',
      async run({ account, timed }) {
        const browser = new Browser(web)
        await timed(await browser.prepareSignIn(account.person))
        assert.ok(await browser.trpc.query('wallet.balance'))
      },
    },
  ],
  '/api/delegations/[id]': [
    {
      async run({ account: { granted }, browser, timed }) {
        const path = `/api/delegations/${granted.chain.root.id}`
        const headers = { authorization: await AuditRequest.authorization(web + path, granted.agent) }
        assert.deepEqual(JSON.parse(await timed(() => browser.text(path, { headers }))), granted.wire)
      },
    },
  ],
  '/api/agents/[agent]/runs': [
    {
      async run({ account: { spareAgent }, browser, timed }) {
        const init = { method: 'POST', body: '{"input":"city,orders"}', ...bearer(spareAgent.token) }
        assert.ok(JSON.parse(await timed(() => browser.text(`/api/agents/${spareAgent.id}/runs`, init))).id)
      },
    },
  ],
  '/api/agents/[agent]/runs/[run]': [
    {
      async run({ account: { agent, runId }, browser, timed }) {
        const text = await timed(() =>
          browser.text(`/api/agents/${agent.id}/runs/${runId}`, bearer(agent.token)),
        )
        assert.equal(JSON.parse(text).answer, 'answer')
      },
    },
  ],
  '/api/facilitator/[...path]': [
    {
      waitsFor: 'a block',
      async run({ browser, timed }) {
        const init = { method: 'POST', body: JSON.stringify({ address: person().address }) }
        assert.equal(
          JSON.parse(await timed(() => browser.text('/api/facilitator/faucet', init))).status,
          'confirmed',
        )
      },
    },
  ],
})

/** Walks the app's folders, and throws at a page or route that has no case. */
export function routeCases(web: string): Case[] {
  const known = { ...pages, ...handlers(web) }
  const files = readdirSync(new URL('../../app', import.meta.url), { recursive: true, encoding: 'utf8' })
  const paths = files
    .filter((file) => /(^|\/)(page\.tsx|route\.ts)$/.test(file))
    .map((file) => dirname(`/${file}`))
  return paths.sort().flatMap((path) => {
    assert.ok(known[path], `${path} has no case in bench/market/routes.ts.`)
    const name = path in pages ? `Page ${path}` : path
    return known[path].map(({ kind, ...route }) => ({ ...route, name: kind ? `${name}, ${kind}` : name }))
  })
}
