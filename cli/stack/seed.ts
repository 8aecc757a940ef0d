import { setTimeout as sleep } from 'node:timers/promises'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import * as Listing from '../../sdk/chain/Listing.ts'
import * as Operators from '../../sdk/chain/Operators.ts'
import * as Services from '../../sdk/chain/Services.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as Descriptor from '../../sdk/protocol/Descriptor.ts'
import * as Market from '../../sdk/protocol/Market.ts'
import { seededServices } from './seeded-services.ts'

const profile = Descriptor.inline({
  name: 'Farebox demo operator',
  summary: 'Runs the node that comes with the local stack.',
})

/** Stakes the demo operator and lists its services at the node, doing only what an earlier start has not. */
export async function seed(chain: Chain.Chain, nodeUrl: string): Promise<void> {
  const owner = DevKeys.account(chain.deployment, 'operator')
  const hotKey = DevKeys.account(chain.deployment, 'hotKey')
  if (!(await Operators.get(chain, owner.address))) {
    await Chain.send(chain, owner, Token.mintCall(chain, owner.address, await Operators.minimumStake(chain)))
  }
  for (const { id, name, summary, category, price } of seededServices) {
    const endpoint = id === 1n ? `${nodeUrl}/mcp` : `${nodeUrl}/s/${id}/mcp`
    const { uri, hash } = Descriptor.inline({ name, summary })
    const listed = await Services.get(chain, id)
    if (listed && listed.operator !== owner.address) {
      throw new Error(`Service ${id} on the saved chain is someone else's. Use a new data folder.`)
    }
    if (listed?.active && listed.endpoint === endpoint && listed.descriptorHash === hash) continue
    const fields = { category, endpoint, pricePerCall: price, descriptorURI: uri, descriptorHash: hash }
    // The port offset may have changed, and publishing would take a new endpoint for a new service.
    if (listed) await Chain.send(chain, owner, Services.updateCall(chain, id, { ...listed, ...fields }))
    await Listing.publish(chain, { owner, hotKey, profileURI: profile.uri, ...fields })
  }
}

/** Resolves once every seeded service is live in the catalogue, and the first page has been served. */
export async function awaitSeeded(web: string, signal: AbortSignal): Promise<void> {
  for (const { id, name } of seededServices) {
    for (;;) {
      const response = await fetch(`${web}/api/tools?service=${id}&limit=1`, { signal })
      const page = response.ok ? Market.toolPage.parse(await response.json()) : undefined
      if (page?.tools[0]?.serviceName === name) break
      await sleep(100, undefined, { signal })
    }
  }
  const page = await fetch(web, { signal })
  await page.arrayBuffer()
  if (!page.ok) throw new Error(`its first page answers HTTP ${page.status}`)
}
