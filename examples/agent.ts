// An agent that finds a tool, pays for one call and settles up. Run `farebox connect` first, then:
//   node --import tsx examples/agent.ts "four words right here"
// Outside this repository, import from '@farebox/sdk' and '@farebox/sdk/node'.
import { Amount } from '../sdk/index.ts'
import { marketTools, openBuyer } from '../sdk/node.ts'

const text = process.argv[2] ?? 'four words right here'
const maxPrice = Amount.parse('$1')
const { client, pairing } = await openBuyer()

const { tools } = await marketTools(pairing.market, { q: 'wordcount', maxPrice })
const [tool] = tools
if (!tool) throw new Error('Nobody counts words for a dollar or less.')

try {
  const { result, cost } = await client.call(tool.serviceId, tool.name, { text }, { maxPrice })
  console.log(`${result.content[0]?.text} words, for ${Amount.format(cost)}`)
  console.log(`${Amount.format(await client.left())} left`)
} finally {
  await client.close()
}
