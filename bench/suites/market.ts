import assert from 'node:assert/strict'
import pMap from 'p-map'
import { person } from '../../test/chain.ts'
import { type Account, furnish, newOwner } from '../market/accounts.ts'
import { agentTrials } from '../market/agent-trials.ts'
import { Browser } from '../market/browser.ts'
import { buyerTrials } from '../market/buyer-trials.ts'
import { timeCatchUp } from '../market/catch-up.ts'
import { fillMarket } from '../market/fill.ts'
import { timeGoingLive } from '../market/go-live.ts'
import { timeProbes } from '../market/probes.ts'
import { procedureCases } from '../market/procedures.ts'
import { publicTrials } from '../market/public-trials.ts'
import { routeCases } from '../market/routes.ts'
import { sellerTrials } from '../market/seller-trials.ts'
import { indexed, openStage, type Stage } from '../market/stage.ts'
import { type Timing, timeCases } from '../market/timing.ts'
import type { Figure, Suite } from '../report.ts'

const tenants = 20
const target = { atMost: 50 }
const shownPerRouter = 2

function toFigure({ name, waitsFor, milliseconds: value }: Timing): Figure {
  return waitsFor
    ? { name: `${name}, which waits for ${waitsFor}`, value, unit: 'ms' }
    : { name: `${name}, p95`, value, unit: 'ms', target }
}

/** Every search, the slowest few of each router, whatever misses or has no target, and the worst of all. */
function procedureFigures(timings: Timing[]): Figure[] {
  const slowest = timings.filter(({ waitsFor }) => !waitsFor).sort((a, b) => b.milliseconds - a.milliseconds)
  const routerOf = ({ name }: Timing): string => name.replace(/\..*/, '')
  const shown = timings.filter(
    (timing) =>
      timing.name.startsWith('catalogue.search') ||
      timing.milliseconds > target.atMost ||
      slowest.filter((other) => routerOf(other) === routerOf(timing)).indexOf(timing) < shownPerRouter,
  )
  return [
    ...shown,
    {
      milliseconds: slowest[0]?.milliseconds ?? Number.NaN,
      name: `Worst of ${slowest.length} procedure cases`,
    },
  ].map(toFigure)
}

async function timeExport({ browser }: Account): Promise<Figure> {
  const start = performance.now()
  const rows = (await browser.text('/budgets/sessions.csv')).split('\n').length - 2
  assert.ok(rows > 100_000)
  return {
    name: '/budgets/sessions.csv, all 100,000 rows',
    value: (performance.now() - start) / 1000,
    unit: 's',
  }
}

async function timeRequests(stage: Stage, accounts: [Account, Account]): Promise<Figure[]> {
  const web = stage.env.origin
  const [newcomer, browser] = [person(), new Browser(web)]
  await (await browser.prepareSignIn(newcomer))()
  const procedures = procedureCases({
    ...publicTrials,
    ...buyerTrials(stage),
    ...agentTrials(stage),
    ...(await sellerTrials(stage, accounts, newcomer, browser)),
  })
  const timings = await timeCases([...procedures, ...routeCases(web)], accounts, new Browser(web))
  return [
    ...procedureFigures(timings.slice(0, procedures.length)),
    ...timings.slice(procedures.length).map(toFigure),
  ]
}

/** The built stack with 10,000 services, 100,000 tools and 1,000,000 sessions, and everything that it is asked. */
export const run: Suite = async () => {
  const stage = await openStage()
  try {
    const [ordinary, heavy] = [await newOwner(stage, 'ordinary'), await newOwner(stage, 'heavy')]
    const catchUp = await timeCatchUp(stage, () =>
      fillMarket(stage.db, { ordinary, heavy, sellers: stage.sellers }),
    )
    const probes = await timeProbes(stage)
    const others = await pMap(Array.from({ length: tenants - 2 }), () => stage.chain.buyer())
    const goingLive = await timeGoingLive(stage, [...others, ordinary.person, heavy.person])

    const operators = [...others, stage.chain.operator, ordinary.person].map(({ address }) => address)
    const accounts = await Promise.all([
      furnish(stage, ordinary, operators),
      furnish(stage, heavy, operators),
    ])
    await indexed(stage)
    await stage.db.$executeRaw`VACUUM ANALYZE "Agent", "AgentRun", "Grant"`
    const requests = await timeRequests(stage, accounts)
    return [...requests, await timeExport(accounts[1]), catchUp, ...probes, ...goingLive]
  } finally {
    await stage.stop()
  }
}
