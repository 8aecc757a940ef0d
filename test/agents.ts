import { expect } from 'vitest'
import type * as Budgets from '../sdk/chain/Budgets.ts'
import * as Token from '../sdk/chain/Token.ts'
import { guardedFetch } from '../sdk/system/guarded-fetch.ts'
import type { RunUpdate, StepView } from '../server/agents/run-view.ts'
import type { Draft } from '../server/agents/spec.ts'
import type { CallDetail } from '../server/agents/step-log.ts'
import { blank } from '../server/agents/templates.ts'
import { runAgents } from '../server/agents/worker.ts'
import { createProber } from '../server/indexer/prober.ts'
import type { Person } from './chain.ts'
import { serveFacilitator } from './facilitator.ts'
import { startTestNode, type TestNode, type TestNodeOptions } from './node.ts'
import { startServer } from './server.ts'

export type TestAgent = Awaited<ReturnType<Awaited<ReturnType<typeof startAgents>>['agent']>>

/** A step's choice of one of a node's tools. */
export function toolOf(node: TestNode, name: string, service = node.service) {
  return { serviceId: `${service.id}`, name, price: Number(service.pricePerCall) / 1e6 }
}

export function callsOf({ steps }: RunUpdate) {
  return steps.filter(({ detail }) => detail.kind === 'call') as (StepView & { detail: CallDetail })[]
}

/** A marketplace in this process: chain, database, facilitator and one worker. Names resolve only as `hosts` says. */
export async function startAgents(hosts: Record<string, string[]> = {}) {
  const server = await startServer()
  const { chain, db, env } = server
  const facilitator = await serveFacilitator(chain, db)
  env.origin = new URL(facilitator.url).origin
  const nodes: TestNode[] = []
  const errors: unknown[] = []

  function startWorker() {
    const stopping = new AbortController()
    const options = { signal: stopping.signal, resolve: async (name: string) => hosts[name] ?? [] }
    const running = (async () => {
      while (!stopping.signal.aborted)
        await runAgents(server, { ...options, report: (error) => errors.push(error) })
    })()
    return async () => {
      stopping.abort()
      await running
    }
  }
  let stopWorker = startWorker()

  async function catalogue() {
    await server.index()
    await db.service.updateMany({ where: { probedAt: null }, data: { nextProbeAt: new Date(0) } })
    const prober = createProber(db, { fetch: guardedFetch({ allowLoopback: true }) }, (error) =>
      errors.push(error),
    )
    await prober.startDue()
    await prober.idle()
    await db.service.updateMany({ data: { nextProbeAt: new Date('2100-01-01') } })
  }

  return {
    ...server,
    /** What the worker has logged. */
    errors,
    pauseWorker: () => stopWorker(),
    resumeWorker() {
      stopWorker = startWorker()
    },

    /** A node whose tools are in the catalogue. */
    async sell(options: TestNodeOptions) {
      const node = await startTestNode(chain, {
        ...options,
        settings: { relays: 'none', ...options.settings },
      })
      nodes.push(node)
      await catalogue()
      return node
    },

    /** A new person's agent, granted $10 unless `grant` says otherwise. */
    async agent(
      draft: Partial<Draft>,
      options: { grant?: Partial<Budgets.Grant> | false; owner?: Person; modelId?: string } = {},
    ) {
      const { grant = {}, owner = await chain.buyer(), modelId } = options
      const api = server.as(owner.address)
      const id = await api.agents.create({ spec: { ...blank, name: 'Tester', ...draft }, modelId })
      const { key, bitcoinAddress } = await api.agents.get({ id })
      if (grant) await chain.budget({ ...grant, owner, key: { address: key } as Person })
      const { address: account } = await api.budgets.account()
      const funded = await Token.balance(chain, account)

      /** Follows the run as the page does, until it is as wanted. */
      async function until(runId: string, isWanted = (run: RunUpdate) => run.state === 'ended') {
        const steps = new Map<string, StepView>()
        let run: RunUpdate | undefined
        for await (const update of await api.runs.watch({ id: runId })) {
          for (const step of update.steps) steps.set(step.key, step)
          run = { ...update, steps: [...steps.values()] }
          if (isWanted(run)) return run
        }
        return expect.unreachable(`The run ended as ${run?.outcome}: ${run?.answer}`)
      }

      const start = (input = '') => api.runs.start({ id, input })
      return {
        id,
        key,
        bitcoinAddress,
        owner,
        account,
        api,
        start,
        until,
        run: async (input?: string) => until(await start(input)),
        /** What has left the owner's account, by the token's own count. */
        outlay: async () => funded - (await Token.balance(chain, account)),
      }
    },

    async stop() {
      await stopWorker()
      await Promise.all([facilitator.stop(), ...nodes.map((node) => node.stop())])
      await server.stop()
    },
  }
}
