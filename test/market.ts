import type { Deployment } from '../sdk/protocol/Deployment.ts'
import * as Market from '../sdk/protocol/Market.ts'
import type { Service } from '../sdk/protocol/Service.ts'
import { serve } from './loopback.ts'

type Listed = Pick<Service, 'id' | 'endpoint' | 'pricePerCall'>

/** A stand-in for the marketplace's two public routes, whose index says whatever it is told to. */
export async function startMarket(deployment: Deployment, facilitator: string) {
  const info = { deployment, facilitator }
  let tools: { serviceId: string; name?: unknown; description?: unknown; price: string; rating: number }[] =
    []

  const server = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://market')
    const { q, service, name, maxPrice, limit, offset } = Market.toolQuery.parse(
      Object.fromEntries(searchParams),
    )
    const found = tools
      .filter((tool) => `${tool.name} ${tool.description}`.includes(q) && (!name || tool.name === name))
      .filter(
        (tool) =>
          (!service || tool.serviceId === `${service}`) && BigInt(tool.price) <= (maxPrice ?? 2n ** 96n),
      )
      .sort((a, b) => b.rating - a.rating)
    const page = {
      tools: found.slice(offset, offset + limit),
      next: found.length > offset + limit ? offset + limit : null,
    }
    response.end(JSON.stringify(pathname === '/api/market' ? info : page))
  })

  return {
    ...server,
    info,
    /** Replaces what the index has for a service. */
    list({ id, endpoint, pricePerCall }: Listed, definitions: object[], rating = 90) {
      const facts = {
        serviceId: `${id}`,
        serviceName: `Seller ${id}`,
        category: 'mcp:test',
        endpoint,
        price: `${pricePerCall}`,
      }
      const measured = { rating, payers: 3, latencyMs: 12, failureRate: null }
      tools = tools.filter(({ serviceId }) => serviceId !== `${id}`)
      tools.push(...definitions.map((definition) => ({ ...definition, ...facts, ...measured })))
    },
  }
}
