import { createCatalogue } from '../../sdk/bridge/catalogue.ts'
import { agentOf, loadPairing, type Pairing } from '../../sdk/bridge/pairing.ts'
import { homeFolder } from '../../sdk/system/home.ts'

function pairing(instead: string): Pairing {
  const found = loadPairing(homeFolder())
  if (!found) throw new Error(`Give ${instead}, or first pair this machine with "farebox connect".`)
  return found
}

export function pairedAgent(): string {
  return agentOf(pairing("the agent's Bitcoin address with --agent")).address
}

/** The endpoints and own names of tools that are named as `farebox search` shows them. */
export function listedTools(names: string[]): Promise<{ server: string; tool: string }[]> {
  const catalogue = createCatalogue(pairing("the tools' endpoint with --server").market, 60_000)
  return Promise.all(
    names.map(async (name) => {
      const tool = await catalogue.find(name)
      return { server: tool.endpoint, tool: tool.name }
    }),
  )
}
