import { Counter, Gauge, Histogram, Registry } from 'prom-client'

export type CallOutcome = 'served' | 'failed' | 'replayed' | 'refused'

export type Metrics = ReturnType<typeof createMetrics>

/** One tool's figures. They are plain numbers until a scrape, as finding a label set costs a microsecond. */
export interface ToolMeter {
  calls: Record<CallOutcome, number>
  charged: bigint
}

export function createMetrics() {
  const registry = new Registry()
  const registers = [registry]
  const meters = new Map<string, Map<string, ToolMeter>>()

  function* tools(): Generator<[{ service: string; tool: string }, ToolMeter]> {
    for (const [service, byName] of meters)
      for (const [tool, meter] of byName) yield [{ service, tool }, meter]
  }

  const calls = new Counter({
    name: 'farebox_calls_total',
    help: 'Tool calls, by how they ended.',
    labelNames: ['service', 'tool', 'outcome'],
    registers,
    collect() {
      this.reset()
      for (const [labels, { calls }] of tools()) {
        for (const [outcome, count] of Object.entries(calls)) this.inc({ ...labels, outcome }, count)
      }
    },
  })
  new Counter({
    name: 'farebox_charged_units_total',
    help: "What calls were charged, in the asset's smallest unit.",
    labelNames: ['service', 'tool'],
    registers,
    collect() {
      this.reset()
      for (const [labels, { charged }] of tools()) this.inc(labels, Number(charged))
    },
  })

  return {
    registry,
    calls,
    meter(service: string, tool: string): ToolMeter {
      const byName = meters.get(service) ?? new Map<string, ToolMeter>()
      const meter = byName.get(tool) ?? {
        calls: { served: 0, failed: 0, replayed: 0, refused: 0 },
        charged: 0n,
      }
      meters.set(service, byName.set(tool, meter))
      return meter
    },
    callSeconds: new Histogram({
      name: 'farebox_call_seconds',
      help: 'From a call being read to its answer being ready.',
      buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
      registers,
    }),
    refusals: new Counter({
      name: 'farebox_refusals_total',
      help: 'Calls refused before their tool ran, by JSON-RPC code.',
      labelNames: ['code'],
      registers,
    }),
    settled: new Counter({
      name: 'farebox_settled_sessions_total',
      help: 'Sessions seen to settle.',
      registers,
    }),
    settledUnits: new Counter({
      name: 'farebox_settled_units_total',
      help: 'What those sessions paid, before fees.',
      registers,
    }),
    collectedUnits: new Counter({
      name: 'farebox_collected_units_total',
      help: 'What x402 payments have paid, before fees.',
      registers,
    }),
    lostUnits: new Counter({
      name: 'farebox_lost_units_total',
      help: 'What was served on sessions that closed for less.',
      registers,
    }),
    sessions: new Gauge({
      name: 'farebox_sessions',
      help: 'Sessions that the settler watches, and those among them that wait to be settled.',
      labelNames: ['state'],
      registers,
    }),
    gasBalance: new Gauge({
      name: 'farebox_hot_key_ether',
      help: "The hot key's balance for gas.",
      registers,
    }),
    block: new Gauge({
      name: 'farebox_chain_block',
      help: 'The last block that the node has followed.',
      registers,
    }),
  }
}
