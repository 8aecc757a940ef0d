import assert from 'node:assert/strict'
import { randomBytes, randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import * as z from 'zod'
import { loadSecrets } from '../../cli/stack/data-folder.ts'
import { defineTool } from '../../node-runtime/index.ts'
import { toolName } from '../../sdk/bridge/tool-name.ts'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { type Draft, mostSteps } from '../../server/agents/spec.ts'
import { blank } from '../../server/agents/templates.ts'
import { connect } from '../../server/database.ts'
import { parseEnvironment } from '../../server/environment.ts'
import { appRouter } from '../../server/router.ts'
import { attachChain, type Person } from '../../test/chain.ts'
import { type Asked, type Reply, serveModel } from '../../test/model-server.ts'
import { startTestNode } from '../../test/node.ts'
import { runUp } from '../../test/stack.ts'
import { stopwatch } from '../agents/stopwatch.ts'
import { type Figure, median, percentile, type Suite } from '../report.ts'

const crowd = 50
const agentCount = 25
const workMs = 1000
const target = { atMost: 20 }

/** One run. Each of its results is `bytes` long, and a pipeline hands that to its next step. */
interface Order {
  planner: Draft['planner']
  steps: number
  bytes: number
}

/** Agents on `farebox up`, each started over HTTP, paying for every step and settling on the chain. */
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
    let watch = stopwatch(new Map(), 0)
    const results = new Map<string, string>()
    const work = defineTool({
      name: 'work',
      description: 'Waits.',
      input: z.object({ run: z.string(), before: z.string().optional() }),
      async run({ run, before }) {
        await watch.work(run)
        assert(before === undefined || before === results.get(run))
        return results.get(run) ?? ''
      },
    })
    const node = await startTestNode(chain, { tools: [work] })
    const { id: serviceId, pricePerCall: price } = node.service
    const tool = { serviceId: `${serviceId}`, name: 'work', price: Amount.toDecimal(price) }

    async function reply({ input, results }: Asked): Promise<Reply> {
      await watch.think(input)
      if (results[0]?.includes('No steps are left')) return { text: input }
      return { calls: [[toolName({ serviceId, name: 'work' }), { run: input }]] }
    }
    const model = await serveModel('anthropic', Array(crowd * mostSteps).fill(reply))
    stops.push(node.stop, model.stop)

    const owner = await chain.buyer()
    const api = appRouter.createCaller({ env, db, chain, user: owner.address })
    const account = await Budgets.accountOf(chain, owner.address)
    const modelId = await api.models.add({
      provider: 'anthropic',
      url: model.url,
      name: 'scripted',
      apiKey: '',
    })

    function specOf({ planner, steps: stepCap }: Order): Draft {
      const limits = { ...blank, name: 'Bench', runCap: '1', stepCap }
      if (planner === 'model') return { ...limits, planner, instructions: 'Work.', tools: [tool] }
      const steps = Array.from({ length: stepCap }, (_, n) => ({
        name: `s${n}`,
        tool,
        arguments: { run: '{{input}}', ...(n > 0 && { before: `{{s${n - 1}}}` }) },
      }))
      return { ...limits, steps, answer: '{{input}}' }
    }

    const agents: { id: string; token?: string }[] = []
    for (let n = 0; n < agentCount; n++) {
      const id = await api.agents.create({ spec: specOf({ planner: 'steps', steps: 1, bytes: 0 }) })
      await chain.budget({ owner, key: { address: (await api.agents.get({ id })).key } as Person })
      agents.push({ id, token: await api.agents.setToken({ id, isOn: true }) })
    }
    while ((await api.catalogue.tools({ service: tool.serviceId })).tools.length === 0) await sleep(50)

    /** Runs each order on an agent of its own, `times` at once. Gives each order's gaps. */
    async function round(orders: Order[], times = 1, workMs = 0): Promise<number[][]> {
      const runs = orders.flatMap((order, place) =>
        Array.from({ length: times }, () => ({ ...order, ...agents[place], place, input: randomUUID() })),
      )
      watch = stopwatch(new Map(runs.map(({ input, steps }) => [input, steps])), workMs)
      for (const [place, order] of orders.entries())
        await api.agents.update({ id: agents[place]?.id ?? '', modelId, spec: specOf(order) })
      const before = await Token.balance(chain, account)
      await Promise.all(
        runs.map(async ({ id, token, input, bytes }) => {
          results.set(input, randomBytes(bytes / 2).toString('hex'))
          const response = await fetch(`${up.file.web}/api/agents/${id}/runs?wait=120`, {
            method: 'POST',
            headers: { authorization: `Bearer ${token}` },
            body: JSON.stringify({ input }),
          })
          const { state, answer, problem } = await response.json()
          assert.deepEqual([state, answer, problem], ['ended', input, undefined])
        }),
      )
      const calls = runs.reduce((sum, { steps }) => sum + steps, 0)
      assert.equal(before - (await Token.balance(chain, account)), BigInt(calls) * price)
      return orders.map((_, place) =>
        runs.filter((run) => run.place === place).flatMap(({ input }) => watch.gaps.get(input) ?? []),
      )
    }

    const figures: Figure[] = []
    for (const planner of ['steps', 'model'] as const) {
      const [gaps = []] = await round([{ planner, steps: mostSteps, bytes: 4000 }])
      const name = `${mostSteps} steps of 4 kB, ${planner} planner`
      figures.push(
        { name: `${name}: the first 20, p50`, value: median(gaps.slice(0, 20)), unit: 'ms' },
        { name: `${name}: the last 20, p50`, value: median(gaps.slice(-20)), unit: 'ms', target },
      )
    }
    const [large = []] = await round([{ planner: 'steps', steps: 6, bytes: 1_000_000 }])
    figures.push({ name: 'A step that takes and gives 1 MB, p50', value: median(large), unit: 'ms' })

    const orders = Array.from(
      { length: agentCount },
      (_, n): Order =>
        n % 2 ? { planner: 'model', steps: 3, bytes: 100 } : { planner: 'steps', steps: 5, bytes: 100 },
    )
    const all = await round(orders, crowd / agentCount, workMs)
    for (const planner of ['steps', 'model']) {
      const gaps = all.filter((_, place) => orders[place]?.planner === planner).flat()
      figures.push(
        {
          name: `${crowd} runs at once, ${planner} planner: overhead a step, p50`,
          value: median(gaps),
          unit: 'ms',
          target,
        },
        { name: '  p95', value: percentile(gaps, 0.95), unit: 'ms' },
      )
    }
    return figures
  } finally {
    await Promise.all([db.$disconnect(), ...stops.map((stop) => stop())])
    await up.stop()
  }
}
