import * as Wire from '../sdk/protocol/Wire.ts'
import type { Gate } from './gate/gate.ts'
import type { Access } from './http/access.ts'
import { readJson } from './http/bodies.ts'
import { HttpError, send, sendJson } from './http/messages.ts'
import type { Routes } from './http/router.ts'
import { type EndpointParts, mcpEndpoint, voucherDialect } from './mcp/endpoint.ts'
import type { Metrics } from './metrics.ts'
import type { Payments } from './payments.ts'
import type { ServedService } from './served-service.ts'
import { x402Tool } from './x402/http.ts'
import { x402Dialect } from './x402/mcp.ts'

export interface RouteParts extends EndpointParts {
  services: readonly ServedService[]
  gate: Gate
  payments: Payments | undefined
  access: Access
  metrics: Metrics
}

const largestSettleRequest = 64 * 1024

export function nodeRoutes(parts: RouteParts): Routes {
  const { services, payments, access, metrics } = parts
  const routes: Routes = {
    '/live': { GET: (_request, response) => void response.end() },
    '/services': {
      GET(_request, response) {
        sendJson(response, 200, services.map(describe))
      },
    },
    '/settle': {
      async POST(request, response) {
        if (!payments) throw new HttpError(400, 'this node takes no payments')
        const answer = await payments.settle(
          await readJson(request, largestSettleRequest),
          access.hasToken(request),
        )
        sendJson(response, 'queued' in answer ? 202 : 200, answer)
      },
    },
    '/metrics': {
      async GET(request, response) {
        access.requireToken(request, response)
        await payments?.measure()
        send(response, 200, await metrics.registry.metrics(), metrics.registry.contentType)
      },
    },
  }
  const x402Parts = { ...parts, x402: payments?.x402 }
  for (const service of services) {
    const handlers = {
      '/mcp': mcpEndpoint(service, voucherDialect(parts.gate), parts),
      '/x402/mcp': mcpEndpoint(service, x402Dialect(x402Parts), parts),
      '/x402/tools/*': x402Tool(service, x402Parts),
    }
    for (const [path, POST] of Object.entries(handlers)) {
      routes[path] ??= { POST }
      routes[`/s/${service.id}${path}`] = { POST }
    }
  }
  return routes
}

function describe({ listing }: ServedService): object {
  const { id, category, descriptorURI, pricePerCall, acceptedAssets, endpoint, active } = listing
  const entry = {
    serviceId: id,
    category,
    descriptorURI,
    pricePerCall,
    acceptedAssets: [...acceptedAssets],
    endpoint,
  }
  return Wire.listing.encode({ ...entry, active })
}
