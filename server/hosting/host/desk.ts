import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import type { Address } from 'viem'
import { Allowance, HttpError, type JobPool, packs } from '../../../node-runtime/index.ts'
import { checkUrl, GuardError } from '../../../sdk/system/guard.ts'
import { programAt } from '../../../sdk/system/program.ts'
import type { Resources } from '../../context.ts'
import { requireHosted } from '../hosted-node.ts'
import type { UpstreamSource } from '../source.ts'
import { type OwnConfig, ownConfig } from './own-config.ts'
import { brief } from './supply.ts'

/** Something that could be put on sale. */
export interface Wares {
  name: string
  summary: string
  tools: { name: string; description: string }[]
}

export interface PackWares extends Wares {
  key: string
  category: string
  price: bigint
}

export interface Inspection extends Wares {
  /** What can't be sold, and why. */
  notes: string[]
  /** A trial call of a read-only tool, if one could be made. */
  rehearsal?: { tool: string; succeeded: boolean; text: string }
}

/** What the web app may ask the host on an operator's behalf. */
export interface Desk {
  packs(operator: Address): Promise<PackWares[]>
  inspect(operator: Address, source: UpstreamSource): Promise<Inspection>
  config(operator: Address): Promise<OwnConfig>
}

export interface InspectorInput {
  source: UpstreamSource
  allowLoopback: boolean
  maxBytes: number
}

/** What was found, or why the upstream could not be read. */
export type Finding = Inspection | string

const inspectionsAtOnce = 4

async function runInspector(input: InspectorInput): Promise<Finding> {
  try {
    checkUrl(input.source.url, input)
  } catch (error) {
    if (error instanceof GuardError) return error.message
    throw error
  }
  const { file, execArgv } = programAt(import.meta.url, './inspector')
  const { NODE_ENV, NODE_EXTRA_CA_CERTS } = process.env
  const running = promisify(execFile)(process.execPath, [...execArgv, '--max-old-space-size=512', file], {
    env: { NODE_ENV, NODE_EXTRA_CA_CERTS },
    timeout: 100_000,
    maxBuffer: 2 * input.maxBytes,
  })
  running.child.stdin?.on('error', () => {}).end(JSON.stringify(input))
  return running.then(
    ({ stdout }) => JSON.parse(stdout),
    () => 'It takes more time or memory to read than a hosted node may use.',
  )
}

export function openDesk(
  { db, env }: Resources,
  pool: JobPool,
  limits: Omit<InspectorInput, 'source'>,
): Desk {
  const allowance = new Allowance(12, 60_000)
  const inspecting = new Set<Address>()
  return {
    packs: async () => packs.map(({ tools, ...pack }) => ({ ...pack, tools: brief(tools(pool)) })),
    async inspect(operator, source) {
      if (!allowance.has(operator) || inspecting.has(operator) || inspecting.size >= inspectionsAtOnce) {
        throw new HttpError(422, 'Too many upstreams are being read. Try again in a minute.')
      }
      allowance.use(operator)
      inspecting.add(operator)
      const finding = await runInspector({ ...limits, source }).finally(() => inspecting.delete(operator))
      if (typeof finding === 'string') throw new HttpError(422, finding)
      return finding
    },
    config: async (operator) => ownConfig(env, await requireHosted(db, operator)),
  }
}
