import { type Account, model, spec, step } from './accounts.ts'
import type { Trials } from './procedures.ts'
import { searches } from './searches.ts'
import type { Stage } from './stage.ts'

export function agentTrials({ db }: Stage): Trials<'agents' | 'models' | 'runs'> {
  const agent = (account: Account): { id: string } => ({ id: account.agent.id })
  const run = ({ runId }: Account): { id: string } => ({ id: runId })
  const dropAgent = async (id: string): Promise<number> =>
    (await db.agent.deleteMany({ where: { id } })).count
  const dropModel = async (id: string): Promise<number> =>
    (await db.agentModel.deleteMany({ where: { id } })).count

  /** A run of the spare agent that waits for its owner. */
  async function waitingRun({ spareAgent: { id: agentId } }: Account): Promise<{ id: string }> {
    const { spec } = await db.agent.findUniqueOrThrow({ where: { id: agentId } })
    const steps = { create: { ...step, key: 'rows/0', position: 1, state: 'asking' } } as const
    return db.agentRun.create({
      data: { id: crypto.randomUUID(), agentId, spec, trigger: 'page', input: '""', state: 'waiting', steps },
      select: { id: true },
    })
  }

  return {
    agents: {
      list: {
        check: (agents, { size }) => agents.length === size.agents && agents.every(({ lastRun }) => lastRun),
      },
      matches: {
        input: (_, turn) => ({ find: searches['two words'](turn) }),
        // Two words that no tool has together match nothing.
        check: (tools, _, { find }) =>
          tools.every(({ description }) => description?.includes(find.slice(0, 5))),
      },
      get: { input: agent, check: ({ budget, delegation }) => budget && delegation },
      create: { input: () => ({ spec }), check: dropAgent },
      update: {
        input: (account, turn) => ({ ...agent(account), spec: { ...spec, name: `Agent ${turn}` } }),
        check: (_, __, { id, spec }) => db.agent.count({ where: { id, spec: { contains: spec.name } } }),
      },
      duplicate: { input: agent, check: dropAgent },
      delete: {
        input: async (account) => ({ id: await account.api.agents.duplicate(agent(account)) }),
        check: async (_, __, { id }) => (await dropAgent(id)) === 0,
      },
      setDelegation: {
        input: ({ agent: { id, delegation } }) => ({ id, file: delegation }),
        check: (_, __, { id }) => db.agent.count({ where: { id, delegation: { not: null } } }),
      },
      setSchedule: {
        input: (account) => ({
          ...agent(account),
          schedule: { cron: '0 0 29 2 *', zone: 'Europe/Oslo', input: '' },
        }),
        check: (_, __, { id }) => db.agent.count({ where: { id, nextRunAt: { not: null } } }),
      },
      setToken: {
        input: ({ spareAgent }) => ({ id: spareAgent.id, isOn: true }),
        check: (token, { spareAgent }) => Object.assign(spareAgent, { token }).token,
      },
    },
    models: {
      list: { check: (models, { size }) => models.length === size.models },
      add: { input: () => model, check: dropModel },
      remove: {
        input: async ({ api }) => ({ id: await api.models.add(model) }),
        check: async (_, __, { id }) => (await dropModel(id)) === 0,
      },
    },
    runs: {
      start: {
        input: ({ spareAgent }) => ({ id: spareAgent.id, input: 'city,orders' }),
        check: (id) => db.agentRun.count({ where: { id } }),
      },
      list: {
        input: (account, turn) => ({ ...agent(account), cursor: (turn * 15) % account.size.runs }),
        check: ({ runs }) => runs.length > 0,
      },
      get: { input: run, check: ({ agentId }, account) => agentId === account.agent.id },
      watch: { input: run, check: (first, { size }) => String(first).includes(`rows/${size.steps - 1}`) },
      inFull: {
        input: (account) => ({ ...run(account), key: 'rows/1' }),
        check: (text) => text.length > 5000,
      },
      decide: {
        input: async (account) => ({ ...(await waitingRun(account)), key: 'rows/0', isApproved: false }),
        check: (_, __, { id }) => db.agentStep.count({ where: { runId: id, state: { not: 'asking' } } }),
      },
      cancel: {
        input: waitingRun,
        check: (_, __, { id }) => db.agentRun.count({ where: { id, cancelled: true } }),
      },
    },
  }
}
