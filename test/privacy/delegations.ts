import { grant } from '../delegation.ts'
import { type Area, secret } from './case.ts'

export const delegations: Area = async (server, owner) => {
  const { chain } = server
  const scopes = [`mcp:invoke(tool=${secret})`]
  const [kept, spare, other] = [grant({ scopes }), grant({ scopes }), grant()]
  const [id, service] = [kept.chain.leaf.id, await chain.service()]
  const { key } = await chain.budget({ owner, delegationId: kept.delegationId })
  const session = await chain.session({ buyer: owner, service, delegationId: kept.delegationId })
  const { save } = server.as(owner.address).delegations
  await save({ chain: kept.wire, name: secret, key: key.address })
  await save({ chain: spare.wire, name: secret })
  await save({ chain: other.wire, name: secret })

  return {
    'delegations.list': { kind: 'reads', input: {}, shows: secret },
    'delegations.get': { kind: 'reads', input: { id }, shows: secret },
    'delegations.money': { kind: 'reads', input: { id, rootId: id }, shows: key.address },
    'delegations.sessions': { kind: 'public', input: { ids: [session.id] } },
    'delegations.save': { kind: 'writes', input: { chain: other.wire, name: 'Renamed' } },
    'delegations.remove': { kind: 'writes', input: { id: spare.chain.leaf.id } },
  }
}
