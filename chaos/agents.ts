import * as Amount from '../sdk/protocol/Amount.ts'
import { startRun } from '../server/agents/runs.ts'
import type { CallDetail } from '../server/agents/step-log.ts'
import { blank } from '../server/agents/templates.ts'
import { units } from '../server/database.ts'
import { appRouter } from '../server/router.ts'
import type { Person } from '../test/chain.ts'
import type { Books } from './books.ts'
import { persist, until } from './patience.ts'
import { price, type Seller, type World } from './world.ts'

const steps = 12
/** Each run opens, settles and rates a session, which costs as much as some thousands of calls. */
const pauseMs = 20_000
const longestRunMs = 180_000

export interface Agent {
  /** Set it to have the next run start at once. */
  isWanted: boolean
  done: Promise<void>
}

/** An agent of the marketplace's, whose runs the workers carry out one after another. */
export async function startAgent(world: World, books: Books, { service }: Seller): Promise<Agent> {
  const { server, chain } = world
  const { db } = server
  const name = `agent-${service.id}`
  await until(() => db.tool.count({ where: { serviceId: service.id } }), 60_000, 100)
  const owner = await chain.buyer()
  const api = appRouter.createCaller({ ...server, user: owner.address })
  const tool = { serviceId: `${service.id}`, name: 'act', price: Amount.toDecimal(price) }
  const plan = Array.from({ length: steps }, (_, step) => ({
    name: `step${step}`,
    tool,
    arguments: { label: `{{input}}.${step + 1}` },
  }))
  const id = await api.agents.create({ spec: { ...blank, name, steps: plan } })
  const key = { address: (await api.agents.get({ id })).key } as Person
  const { account } = await chain.budget({ owner, key, budget: 500_000_000n })
  const agent = await db.agent.findUniqueOrThrow({ where: { id } })
  const payer = books.open({ name, address: account })

  const running: Agent = { isWanted: false, done: Promise.resolve() }

  async function work(): Promise<void> {
    for (let count = 1; !books.isClosing; count++) {
      const input = `${name}/${count}`
      const runId = await persist(() =>
        startRun(server, agent, { trigger: 'http', idempotencyKey: input, input }),
      )
      const hasEnded = (): Promise<number> => db.agentRun.count({ where: { id: runId, state: 'ended' } })
      if (!(await until(hasEnded, longestRunMs, 250))) books.findings.push(`${input} never ended`)
      for (const step of await persist(() => db.agentStep.findMany({ where: { runId } }))) {
        const detail: CallDetail = JSON.parse(step.detail)
        const label = `${input}.${step.position}`
        if (step.state === 'done') books.receive(payer, label, `${detail.result}`)
        else if (units(step.cost) > 0n) payer.abandoned.push(label)
        else books.fail('agent step')
      }
      await until(() => running.isWanted || books.isClosing, pauseMs, 100)
      running.isWanted = false
    }
  }
  running.done = work()
  return running
}
