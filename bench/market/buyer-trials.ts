import { grant } from '../../test/delegation.ts'
import type { Account } from './accounts.ts'
import { firstSession } from './fill.ts'
import type { Trials } from './procedures.ts'
import type { Stage } from './stage.ts'

const idOf = ({ granted }: Account): string => granted.chain.leaf.id

export function buyerTrials({ db, env }: Stage): Trials<'wallet' | 'budgets' | 'delegations' | 'stake'> {
  return {
    wallet: {
      challenge: {
        isPublic: true,
        input: ({ address }) => ({ address, origin: env.origin }),
        check: (message, { address }) => message.includes(address),
      },
      balance: { check: (balance) => balance > 0n },
      awaitIndex: { check: (hasCaughtUp) => hasCaughtUp },
    },
    budgets: {
      account: { check: ({ address, exists }, { account }) => exists && address === account },
      keys: { input: () => ({}), check: ({ keys }, { size }) => keys.length === Math.min(12, size.keys + 1) },
      key: { input: ({ key }) => ({ key }), check: (budget, { key }) => budget?.key === key },
      nameKey: {
        input: ({ key }, turn) => ({ key, name: `Key ${turn}` }),
        check: (_, { address }, { name }) => db.keyName.count({ where: { owner: address, name } }),
      },
      sessions: [
        {
          kind: 'open',
          input: () => ({ open: true }),
          check: ({ sessions }) => sessions[0]?.status === 'open',
        },
        {
          kind: 'closed, at any depth',
          input: (_, turn) => ({ open: false, cursor: BigInt(2 * firstSession - turn * 7000) }),
          check: ({ sessions }) => sessions.length === 20,
        },
      ],
      spending: {
        check: ({ days, services }) => days.some(({ spent }) => spent > 0n) && services.length > 5,
      },
    },
    delegations: {
      list: {
        input: ({ size }, turn) => ({ cursor: (turn * 20) % size.grants }),
        check: ({ grants }) => grants[0]?.name === 'Laptop',
      },
      get: { input: (account) => ({ id: idOf(account) }), check: (kept, { key }) => kept?.key === key },
      save: {
        input: () => ({ chain: grant().wire, name: 'New', key: env.deployment.contracts.usdc }),
        check: async (_, { address }, { key }) =>
          (await db.grant.deleteMany({ where: { owner: address, key } })).count,
      },
      remove: {
        async input({ api }) {
          const { wire, chain } = grant()
          await api.delegations.save({ chain: wire })
          return { id: chain.leaf.id }
        },
        check: async (_, __, { id }) => (await db.grant.count({ where: { id } })) === 0,
      },
      money: {
        input: (account) => ({ id: idOf(account), rootId: idOf(account) }),
        check: ({ keys, endpoints }, { key }) => keys[0]?.key === key && endpoints.length > 1,
      },
      sessions: {
        isPublic: true,
        input: (_, turn) => ({
          ids: Array.from({ length: 100 }, (_, n) => BigInt(firstSession + 1 + turn + n * 9973)),
        }),
        check: (sessions) => sessions.length === 100,
      },
    },
    stake: {
      // An operator's own stake is a position too.
      positions: { check: (positions, { size }) => positions.length === size.stakes + 1 },
    },
  }
}
