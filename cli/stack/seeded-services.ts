import { type Pack, packs } from '../../node-runtime/packs/packs.ts'
import { demoTools } from '../../node-runtime/tools/demo.ts'

const demo: Pack = {
  key: 'demo',
  name: 'Demo tools',
  summary: 'Two tiny tools at a round dollar a call, so that every payment is easy to follow.',
  category: 'mcp:demo-tools',
  price: 1_000_000n,
  tools: () => demoTools,
}

/** What the stack's own node sells. They are the local chain's first listings, so their ids are their places. */
export const seededServices = [demo, ...packs].map((pack, index) => ({ ...pack, id: BigInt(index + 1) }))
