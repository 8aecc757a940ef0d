import { blank } from '../../server/agents/templates.ts'
import { grant, newKey } from '../delegation.ts'
import { type Area, secret } from './case.ts'

export const agents: Area = async (server, owner) => {
  const api = server.as(owner.address)
  const model = { provider: 'anthropic' as const, url: 'https://model.test', name: secret, apiKey: secret }
  const modelId = await api.models.add(model)
  const spec = { ...blank, name: secret, steps: [{ name: 'a', find: secret }] }
  const [id, spare] = [await api.agents.create({ spec }), await api.agents.create({ spec })]
  const { wire } = grant({ agent: { ...newKey(), address: (await api.agents.get({ id })).bitcoinAddress } })
  const run = { id: await api.runs.start({ id, input: secret }) }
  const [detail, data] = [JSON.stringify({ name: secret }), JSON.stringify({ args: { text: secret } })]
  await server.db.agentStep.create({
    data: { runId: run.id, key: 'a/0', position: 1, state: 'asking', detail, data, cost: 1, revision: 0 },
  })
  const plain = { ...spec, name: 'Plain', steps: [{ name: 'a', find: 'words' }] }

  return {
    'agents.list': { kind: 'reads', shows: secret },
    'agents.matches': { kind: 'signed-in', input: { find: 'count words' } },
    'agents.get': { kind: 'reads', input: { id }, shows: secret },
    'agents.create': { kind: 'writes', input: { spec: plain } },
    'agents.duplicate': { kind: 'writes', input: { id } },
    'agents.update': { kind: 'writes', input: { id, spec: plain } },
    'agents.delete': { kind: 'writes', input: { id: spare } },
    'agents.setDelegation': { kind: 'writes', input: { id, file: JSON.stringify(wire) } },
    'agents.setSchedule': {
      kind: 'writes',
      input: { id, schedule: { cron: '0 0 1 1 *', zone: 'UTC', input: '' } },
    },
    'agents.setToken': { kind: 'writes', input: { id, isOn: true } },
    'models.list': { kind: 'reads', shows: secret },
    'models.add': { kind: 'writes', input: { ...model, name: 'plain' } },
    'models.remove': { kind: 'writes', input: { id: modelId } },
    'runs.start': { kind: 'writes', input: { id, input: '' } },
    'runs.list': { kind: 'reads', input: { id }, shows: run.id },
    'runs.get': { kind: 'reads', input: run, shows: secret },
    'runs.watch': { kind: 'reads', input: run, shows: secret },
    'runs.inFull': { kind: 'reads', input: { ...run, key: 'a/0' }, shows: secret },
    'runs.decide': { kind: 'writes', input: { ...run, key: 'a/0', isApproved: true } },
    'runs.cancel': { kind: 'writes', input: run },
  }
}
