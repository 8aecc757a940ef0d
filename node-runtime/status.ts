import type { Address } from 'viem'
import * as NodeStatus from '../sdk/protocol/NodeStatus.ts'
import type { Access } from './http/access.ts'
import { sendJson } from './http/messages.ts'
import type { Routes } from './http/router.ts'
import type { Metrics } from './metrics.ts'
import type { ServedService } from './served-service.ts'
import type { Hours } from './store/hours.ts'
import type { VoucherStore } from './store/voucher-store.ts'

export interface StatusParts {
  operator: Address | undefined
  services: readonly ServedService[]
  store: VoucherStore
  hours: Hours
  access: Access
  metrics: Metrics
}

type Totals = Omit<NodeStatus.Hour, 'at'>

const nothing: Totals = { served: 0, failed: 0, refused: 0, timed: 0, seconds: 0 }

async function readTotals({ calls, callSeconds }: Metrics): Promise<Totals> {
  const [counted, timed] = await Promise.all([calls.get(), callSeconds.get()])
  const ending = (outcome: string): number =>
    counted.values.reduce((sum, { labels, value }) => (labels.outcome === outcome ? sum + value : sum), 0)
  const part = (suffix: string): number =>
    timed.values.find(({ metricName }) => metricName?.endsWith(suffix))?.value ?? 0
  return {
    served: ending('served'),
    failed: ending('failed'),
    refused: ending('refused'),
    timed: part('_count'),
    seconds: part('_sum'),
  }
}

/** Serves `GET /status`. Each minute it adds what the metrics have counted to the hour's row, so a call pays nothing. */
export function startStatus(parts: StatusParts): { routes: Routes; stop(): Promise<void> } {
  const { operator, services, store, hours, access, metrics } = parts
  let noted = nothing

  async function note(): Promise<void> {
    const totals = await readTotals(metrics)
    if (totals.timed <= noted.timed) return
    const hour = { at: NodeStatus.hourAt(Date.now()), ...totals }
    for (const name of Object.keys(nothing) as (keyof Totals)[]) hour[name] -= noted[name]
    noted = totals
    // A store that can't be written says so itself.
    await hours.add(hour).catch(() => {})
  }

  async function read(): Promise<NodeStatus.NodeStatus> {
    await note()
    return {
      operator,
      services: services.map(({ listing }) => listing.id),
      ...(await store.holdings(NodeStatus.mostSessions)),
      hours: (await hours.list()).slice(-NodeStatus.hoursKept),
    }
  }

  const timer = setInterval(note, 60_000).unref()
  return {
    routes: {
      '/status': {
        async GET(request, response) {
          access.requireToken(request, response)
          sendJson(response, 200, NodeStatus.schema.encode(await read()))
        },
      },
    },
    stop() {
      clearInterval(timer)
      return note()
    },
  }
}
