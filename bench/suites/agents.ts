import assert from 'node:assert/strict'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import * as z from 'zod'
import { loadSecrets } from '../../cli/stack/data-folder.ts'
import { defineTool } from '../../node-runtime/index.ts'
import { toolName } from '../../sdk/bridge/tool-name.ts'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Draft } from '../../server/agents/spec.ts'
import { blank } from '../../server/agents/templates.ts'
import { connect } from '../../server/database.ts'
import { parseEnvironment } from '../../server/environment.ts'
import { appRouter } from '../../server/router.ts'
import { attachChain, type Person } from '../../test/chain.ts'
import { type Asked, type Reply, serveModel } from '../../test/model-server.ts'
import { startTestNode } from '../../test/node.ts'
import { runUp } from '../../test/stack.ts'
import { type Figure, median, percentile, type Suite } from '../report.ts'

const runs = 50
const steps = 20
const toolMs = 1000

interface Stopwatch {
  gaps: number[]
  perSecond(): number
  work(run: string): Promise<string>
  /** A model's own time, which is left out of the gap. */
  think(run: string): Promise<void>
}

/**
 * The seller's tool times the gap from one call's end to the start of its run's next. All of that is Farebox's:
 * the node's gate and store, the worker's journal, step log and limits, and the planner. The first call of each
 * run waits for the others, so that all are under way together.
 */
function stopwatch(workMs: number): Stopwatch {
  const start = new EventTarget()
  const together = once(start, 'go')
  const ended = new Map<string, number>()
  const gaps: number[] = []
  let [arrived, from, to] = [0, 0, 0]
  return {
    gaps,
    perSecond: (): number => (1000 * gaps.length) / (to - from),
    async think(run) {
      const began = performance.now()
      await sleep(workMs)
      const before = ended.get(run)
      if (before) ended.set(run, before + performance.now() - began)
    },
    async work(run: string): Promise<string> {
      const before = ended.get(run)
      if (before) gaps.push(performance.now() - before)
      else {
        const place = arrived++
        from = performance.now()
        if (arrived === runs) start.dispatchEvent(new Event('go'))
        await together
        await sleep((workMs * place) / runs)
      }
      if (workMs) await sleep(workMs)
      to = performance.now()
      ended.set(run, to)
      return run
    },
  }
}

/** Fifty agents on `farebox up`, each started over HTTP, paying for every step and settling on the chain. */
export const run: Suite = async () => {
  const up = await runUp()
  const db = connect(up.file.database)
  const stops: (() => Promise<unknown>)[] = []
  try {
    const [chain, secrets] = [await attachChain(up.file), await loadSecrets(up.data)]
    const env = parseEnvironment({
      DATABASE_URL: up.file.database,
      FAREBOX_DEPLOYMENT: join(up.data, 'deployment.json'),
      FAREBOX_ENCRYPTION_KEY: secrets.encryptionKey,
      NEXTAUTH_URL: up.file.web,
      NEXTAUTH_SECRET: secrets.authSecret,
    })
    let watch = stopwatch(0)
    const input = z.object({ run: z.string() })
    const work = defineTool({ name: 'work', description: 'Waits.', input, run: ({ run }) => watch.work(run) })
    const node = await startTestNode(chain, { tools: [work] })
    stops.push(node.stop)
    const { id: serviceId, pricePerCall: price } = node.service
    const tool = { serviceId: `${serviceId}`, name: 'work', price: Amount.toDecimal(price) }
    const limits = { ...blank, name: 'Bench', stepCap: steps }
    const pipeline: Draft = {
      ...limits,
      steps: Array.from({ length: steps }, (_, n) => ({
        name: `s${n}`,
        tool,
        arguments: { run: n ? `{{s${n - 1}}}` : '{{input}}' },
      })),
    }

    const owner = await chain.buyer()
    const api = appRouter.createCaller({ env, db, chain, user: owner.address })
    const account = await Budgets.accountOf(chain, owner.address)
    const agents: { id: string; token?: string }[] = []
    for (let n = 0; n < runs; n++) {
      const id = await api.agents.create({ spec: pipeline })
      await chain.budget({ owner, key: { address: (await api.agents.get({ id })).key } as Person })
      agents.push({ id, token: await api.agents.setToken({ id, isOn: true }) })
    }
    while ((await api.catalogue.tools({ service: tool.serviceId })).tools.length === 0) await sleep(200)

    async function round(workMs: number): Promise<Stopwatch> {
      watch = stopwatch(workMs)
      const before = await Token.balance(chain, account)
      await Promise.all(
        agents.map(async ({ id, token }) => {
          const response = await fetch(`${up.file.web}/api/agents/${id}/runs?wait=120`, {
            method: 'POST',
            headers: { authorization: `Bearer ${token}` },
            body: JSON.stringify({ input: id }),
          })
          const { state, answer, problem } = await response.json()
          assert.deepEqual([state, answer, problem], ['ended', id, undefined])
        }),
      )
      assert.equal(before - (await Token.balance(chain, account)), BigInt(runs * steps) * price)
      return watch
    }

    const overhead = (planner: string, { gaps }: Stopwatch): Figure[] => [
      {
        name: `${runs} runs, ${planner}: overhead a step, p50`,
        value: median(gaps),
        unit: 'ms',
        target: { atMost: 20 },
      },
      { name: '  p95', value: percentile(gaps, 0.95), unit: 'ms' },
    ]
    const started = performance.now()
    const flatOut = (await round(0)).perSecond()
    const took = (performance.now() - started) / 1000
    const figures = overhead('steps planner, 1 s tools', await round(toolMs))

    async function reply({ input, results }: Asked): Promise<Reply> {
      await watch.think(input)
      if (results[0]?.includes('No steps are left')) return { text: input }
      return { calls: [[toolName({ serviceId, name: 'work' }), { run: input }]] }
    }
    const model = await serveModel('anthropic', Array(runs * (steps + 1)).fill(reply))
    stops.push(model.stop)
    const modelId = await api.models.add({
      provider: 'anthropic',
      url: model.url,
      name: 'scripted',
      apiKey: '',
    })
    const spec: Draft = { ...limits, planner: 'model', instructions: 'Work.', tools: [tool] }
    for (const { id } of agents) await api.agents.update({ id, modelId, spec })
    return [
      ...figures,
      ...overhead('1 s model turns, 1 s tools', await round(toolMs)),
      { name: `${runs} runs of instant tools, flat out`, value: flatOut, unit: 'steps/s' },
      { name: '  from the first request to the last bill', value: took, unit: 's' },
    ]
  } finally {
    await Promise.all([db.$disconnect(), ...stops.map((stop) => stop())])
    await up.stop()
  }
}
