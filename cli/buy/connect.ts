import { connect } from '../../sdk/bridge/connect.ts'
import { adoptDelegation, dropDelegation, savedDelegation } from '../../sdk/bridge/delegation.ts'
import { install, type Launch, type McpClient, mcpClients } from '../../sdk/bridge/installers.ts'
import { agentOf, type Granted, loadPairing } from '../../sdk/bridge/pairing.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import * as Crypto from '../../sdk/protocol/Crypto.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { homeFolder } from '../../sdk/system/home.ts'
import { readAllObjects } from '../../sdk/system/json-file.ts'
import { localMarket } from '../local-market.ts'

interface ConnectFlags {
  market?: string
  owner?: string
  budget?: string
  dailyCap?: string
  topPrice?: string
  demo?: true
  browser: boolean
  install?: McpClient[]
  delegation?: string | false
}

export async function connectMachine(
  flags: ConnectFlags,
  scriptFor: (home: string) => string,
): Promise<void> {
  const [budget, dailyCap, topPrice] = [flags.budget, flags.dailyCap, flags.topPrice].map((text) =>
    text === undefined ? undefined : Amount.parse(text),
  )
  const owner = Deployment.address.optional().safeParse(flags.owner?.trim())
  if (!owner.success) throw new Error('--owner takes a wallet address: 0x and 40 hex digits.')
  const delegation = flags.delegation ? await readAllObjects(flags.delegation) : undefined
  const home = homeFolder()
  const known = loadPairing(home)
  const pairing = await connect({
    home,
    market: flags.market ?? known?.market ?? (await localMarket()),
    owner: owner.data,
    limits: { budget, dailyCap, topPrice },
    demo: flags.demo ?? false,
    say: console.log,
    async ask(link) {
      console.log(`Approve the budget in your wallet at\n\n  ${link}\n\nWaiting for the approval…`)
      // With no browser to open, as over SSH, the printed link does as well.
      if (flags.browser) await (await import('open')).default(link).catch(() => {})
    },
  })
  console.log(`Paired with ${pairing.market}. The key is in ${home}.`)
  if (delegation) await adoptDelegation(home, pairing, delegation)
  if (flags.delegation === false) await dropDelegation(home, pairing)
  console.log(describeAuthority(home, pairing))

  // The folder is named because a desktop app doesn't see the variables of this shell.
  const launch = {
    command: process.execPath,
    args: [...process.execArgv, scriptFor(home), 'mcp'],
    env: { FAREBOX_HOME: home },
  }
  const isChange = known?.account && (flags.delegation ?? budget ?? dailyCap ?? topPrice) !== undefined
  if (flags.install) installIn(new Set(flags.install), launch)
  else if (!isChange) printConfig(launch)
}

function describeAuthority(home: string, pairing: Granted): string {
  const leaf = savedDelegation(home, pairing, Crypto.portable)?.leaf
  return leaf
    ? `Calls are made by ${leaf.agent} under delegation ${leaf.id}, until ${leaf.envelope.expires_at}.\nChange that with --delegation FILE or --no-delegation.`
    : `The agent's address, for delegations, is ${agentOf(pairing).address}.`
}

function printConfig(launch: Launch): void {
  console.log(`\n${JSON.stringify({ mcpServers: { farebox: launch } }, null, 2)}\n`)
  console.log("Add that to your MCP client's config, or have it added:")
  for (const [client, { path }] of Object.entries(mcpClients))
    console.log(`  farebox connect --install ${client.padEnd(15)} ${path()}`)
}

function installIn(clients: Set<McpClient>, launch: Launch): void {
  for (const client of clients) {
    const { title, path } = mcpClients[client]
    try {
      install(path(), launch)
      console.log(`Added Farebox to ${path()}. Restart ${title} to use it.`)
    } catch (error) {
      console.error(`farebox: ${(error as Error).message}`)
      process.exitCode = 1
    }
  }
}
