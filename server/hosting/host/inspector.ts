// Reads one upstream, and exits. Anyone who can sign in may ask for this, and a document can take seconds to
// parse, so it runs apart from the tenants, in a process that holds none of the marketplace's secrets.

import { json } from 'node:stream/consumers'
import { createLogger, pickRehearsal, rehearse } from '../../../node-runtime/index.ts'
import type { Finding, InspectorInput } from './desk.ts'
import { brief, openUpstream, upstreamFetch } from './supply.ts'

const { source, allowLoopback, maxBytes } = (await json(process.stdin)) as InspectorInput
const fetch = upstreamFetch({ allowLoopback }, maxBytes)
const upstream = openUpstream(source, { fetch, log: createLogger('silent') })

async function inspect(): Promise<Finding> {
  const { about, tools, notes } = upstream
  const trial = pickRehearsal(tools)
  const outcome =
    trial &&
    (await rehearse(trial.tool, trial.args).then(
      (text) => ({ succeeded: true, text }),
      ({ message }: Error) => ({ succeeded: false, text: message }),
    ))
  const rehearsal = trial && outcome && { tool: trial.tool.definition.name, ...outcome }
  return { ...about, tools: brief(tools), notes: [...notes], rehearsal }
}

const finding = await upstream.ready.then(inspect, ({ message }: Error): Finding => message)
await upstream.close()
process.stdout.write(JSON.stringify(finding), () => process.exit(0))
