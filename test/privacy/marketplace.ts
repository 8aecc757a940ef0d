import * as Stakes from '../../sdk/chain/Stakes.ts'
import * as Token from '../../sdk/chain/Token.ts'
import { type Area, secret } from './case.ts'

export const marketplace: Area = async (server, owner, stranger) => {
  const { chain } = server
  const service = await chain.service()
  const { key, account } = await chain.budget({ owner })
  await chain.budget({ owner: stranger })
  await server.as(owner.address).budgets.nameKey({ key: key.address, name: secret })
  const paid = await chain.session({ buyer: owner, service, signer: key.address })
  const voucher = await chain.voucher(key, paid.id, 77_000n)
  await chain.settle(voucher)
  await Stakes.add(chain, owner, service.operator, 1_234_567n)
  const scope = 'mcp:invoke'

  return {
    'catalogue.search': { kind: 'public', input: {} },
    'catalogue.tools': { kind: 'public', input: {} },
    'catalogue.overview': { kind: 'public' },
    'catalogue.service': { kind: 'public', input: { id: service.id } },
    'catalogue.operator': { kind: 'public', input: { address: service.operator } },
    'catalogue.operators': { kind: 'public', input: {} },
    'voucher.describe': { kind: 'public', input: voucher },
    'voucher.verify': { kind: 'public', input: voucher },
    'scope.parse': { kind: 'public', input: { scope } },
    'scope.admits': { kind: 'public', input: { granted: scope, exercised: scope } },
    'scope.grant': { kind: 'public', input: {} },
    'scope.covering': { kind: 'public', input: { scopes: [scope], server: service.endpoint, tool: 'echo' } },
    'wallet.challenge': { kind: 'public', input: { address: owner.address, origin: server.env.origin } },
    'wallet.awaitIndex': { kind: 'signed-in' },
    'wallet.balance': { kind: 'reads', shows: `"${await Token.balance(chain, owner.address)}"` },
    'budgets.account': { kind: 'reads', shows: account },
    'budgets.keys': { kind: 'reads', input: {}, shows: secret },
    'budgets.key': { kind: 'reads', input: { key: key.address }, shows: secret },
    'budgets.sessions': { kind: 'reads', input: { open: false }, shows: secret },
    'budgets.spending': { kind: 'reads', shows: '"77000"' },
    'budgets.nameKey': { kind: 'writes', input: { key: key.address, name: 'Renamed' } },
    'stake.positions': { kind: 'reads', shows: '"1234567"' },
  }
}
