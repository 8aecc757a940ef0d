import { firstService, operatorAt, operators, services, toolsPerService } from './listings.ts'
import type { Inputs, Outputs, Trial, Trials } from './procedures.ts'
import { answers, searches, zipf } from './searches.ts'

const sorts = ['best', 'rating', 'price', 'calls', 'latency', 'newest'] as const
const [isPublic, server] = [true, 'https://seller.test/mcp']
const scope = `mcp:invoke(server=${server},tool=echo)`

function searchTrial(
  kind: string,
  search: (turn: number) => string,
): Trial<Inputs['catalogue']['search'], Outputs['catalogue']['search']> {
  return {
    kind,
    isPublic,
    isSearch: true,
    input: (_, turn) => ({ q: search(turn) }),
    check: ({ services: [best] }, _, { q = '' }) =>
      best?.tools[0]?.matches && answers(q, best.tools[0].description),
  }
}

export const publicTrials: Trials<'catalogue' | 'voucher' | 'scope'> = {
  catalogue: {
    search: [
      ...Object.entries(searches).map(([kind, search]) => searchTrial(kind, search)),
      {
        kind: 'sorted and paged',
        isPublic,
        input: (_, turn) => ({ sort: sorts[turn % sorts.length], page: 1 + zipf(services / 24, turn) }),
        check: (found) => found.services.length === 24 && found.total > services,
      },
    ],
    tools: {
      isPublic,
      input: (_, turn) => ({ service: `${firstService + services / 2 + 1 + turn}` }),
      check: ({ tools }) => tools.length === toolsPerService,
    },
    overview: { isPublic, check: ({ tools }) => tools > services * toolsPerService },
    service: {
      isPublic,
      input: (_, turn) => ({ id: BigInt(firstService + zipf(services, turn)) }),
      check: (page, _, { id }) => page?.id === id && page.tools.length === toolsPerService,
    },
    operator: {
      isPublic,
      input: ({ address }, turn) => ({
        address: turn % 3 > 0 ? address : operatorAt(2 + zipf(operators / 4, turn)),
      }),
      check: (page, _, { address }) => page?.address === address && page.services.length > 0,
    },
    operators: {
      isPublic,
      input: (_, turn) => ({ page: 1 + (turn % 20) }),
      check: (page) => page.operators.length === 50,
    },
  },
  voucher: {
    describe: {
      isPublic,
      input: ({ voucher }) => voucher,
      check: ({ typedData }, { voucher }) => typedData.message.sessionId === voucher.sessionId,
    },
    verify: {
      isPublic,
      input: ({ voucher }) => voucher,
      check: ({ signer, redeemable }, { address }) => redeemable && signer === address,
    },
  },
  scope: {
    parse: { isPublic, input: () => ({ scope }), check: ({ canonical }) => canonical.includes('echo') },
    admits: {
      isPublic,
      input: () => ({ granted: 'mcp:invoke', exercised: scope }),
      check: (admits) => admits,
    },
    grant: {
      isPublic,
      input: () => ({ server, tool: 'echo' }),
      check: (granted) => granted.includes('echo'),
    },
    covering: {
      isPublic,
      input: () => ({
        scopes: Array.from({ length: 50 }, (_, n) => scope.replace('echo', `t${n}`)),
        server,
        tool: 't7',
      }),
      check: (covering) => covering.length === 1,
    },
  },
}
