import { setTimeout } from 'node:timers/promises'
import { createTRPCClient, httpLink } from '@trpc/client'
import superjson from 'superjson'
import { marketTools } from '../../sdk/bridge/market.ts'
import { gist, plainText } from '../../sdk/client/plain-text.ts'
import type { AppRouter } from '../../server/router.ts'

const patienceMs = 30_000

/** Waits for the market to offer a service's tools, and says where, or why it does not. */
export async function whereShown(market: string, id: bigint): Promise<string> {
  const page = `${market}/services/${id}`
  try {
    for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await setTimeout(250)) {
      if ((await marketTools(market, { service: id, limit: 1 })).tools.length > 0) return `On sale: ${page}`
    }
    const api = createTRPCClient<AppRouter>({
      links: [httpLink({ url: `${market}/api/trpc`, transformer: superjson })],
    })
    const problem = (await api.catalogue.service.query({ id }))?.problems[0]?.message
    return `Not in the catalogue yet: ${plainText(problem ?? 'The market has not indexed it.', 400)} See ${page}`
  } catch (error) {
    return `Listed, but the market could not be asked about it (${gist(error)}). See ${page}`
  }
}
