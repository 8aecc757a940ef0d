import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Client } from '@modelcontextprotocol/client'
import * as BitcoinKey from '../../sdk/protocol/BitcoinKey.ts'
import { auditFolderIn, readAuditLog } from '../../sdk/system/audit-log.ts'
import { crypto, grant } from '../../test/delegation.ts'
import { bin } from '../command.ts'
import { connectTo, launch, startServerForClient } from '../official-client.ts'
import { prose } from '../prose.ts'
import type { Figure, Suite } from '../report.ts'
import { type Echo, timeEchoes } from '../round-trips.ts'

/** The official client calling the official server: straight over HTTP, and over stdio through `farebox wrap`. */
export const run: Suite = async () => {
  const home = await mkdtemp(join(tmpdir(), 'farebox-bench-'))
  const [near, far] = await Promise.all([startServerForClient(), startServerForClient()])
  try {
    const [key, delegation] = [join(home, 'agent.key'), join(home, 'agent.delegation')]
    const keyText = BitcoinKey.generate(crypto)
    await writeFile(key, keyText)
    await writeFile(delegation, JSON.stringify(grant({ agent: BitcoinKey.parse(crypto, keyText) }).wire))
    const straight = await connectTo(`${near.url}/mcp`)
    const start = performance.now()
    const proxy = await launch([bin, 'wrap', `${far.url}/mcp`, '--key', key, '--delegation', delegation], {
      FAREBOX_HOME: home,
    })
    const launchMs = performance.now() - start

    let unrecorded = 0
    const echo = (mcp: Client, text: string): ReturnType<Echo> =>
      mcp.callTool({ name: 'echo', arguments: { text } })
    const direct: Echo = (text) => echo(straight, text)
    const wrapped: Echo = (text) => echo(proxy, text).finally(() => unrecorded++)
    const small = await timeEchoes({ direct: [direct, 100], wrapped: [wrapped, 100] })
    const large = await timeEchoes(
      { direct: [direct, 2], wrapped: [wrapped, 2] },
      { padding: prose(1e6), rounds: 3 },
    )
    await Promise.all([straight.close(), proxy.close()])
    for await (const { type } of readAuditLog(auditFolderIn(home))) if (type === 'call') unrecorded--
    if (unrecorded !== 0) throw new Error(`The audit log lacks ${unrecorded} calls.`)

    const unit = 'ms'
    const added = (times: typeof small): number => times.wrapped.p50Ms - times.direct.p50Ms
    return [
      { name: 'A direct call of a remote server, p50', value: small.direct.p50Ms, unit },
      { name: '  wrap adds, signing and logging it', value: added(small), unit, target: { atMost: 2 } },
      { name: 'With 1 MB each way', value: large.direct.p50Ms, unit },
      { name: '  wrap adds', value: added(large), unit },
      { name: "From launch to the server's answer to initialize", value: launchMs, unit },
    ] satisfies Figure[]
  } finally {
    await Promise.all([near.stop(), far.stop(), rm(home, { recursive: true })])
  }
}
