import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import { expect } from 'vitest'
import type { StackFile } from '../../cli/stack/stack-file.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Facilitator from '../../sdk/chain/Facilitator.ts'
import { fromFile, spec } from '../../server/agents/spec.ts'
import { textOf } from '../bridge.ts'
import { marketApi, signIn } from '../sign-in.ts'
import { patternOf, type Reading, searchPath } from './reader.ts'

/** What the pages leave to a browser or an MCP client. */
export function actsOn(stack: StackFile): Reading['acts'] {
  const facilitator = Facilitator.client(Chain.connect(stack), { url: stack.facilitator })

  async function fundedWallet() {
    const key = generatePrivateKey()
    const wallet = privateKeyToAccount(key)
    await facilitator.wait(await facilitator.faucet(wallet.address))
    return { key, wallet }
  }

  return {
    /** `CONFIG TOOL ARGUMENTS → ANSWER`: launches the config's one server exactly as it is written, and calls it. */
    async ask(text, { folder }) {
      const [, config, name, args, answer] = /^(\S+) (\S+) (.*) → ([\s\S]*)$/.exec(text) ?? []
      const [launch] = Object.values(JSON.parse(readFileSync(join(folder, config), 'utf8')).mcpServers)
      const env = { PATH: searchPath, HOME: folder, ...launch.env }
      const client = new Client({ name: 'reader', version: '1' })
      await client.connect(new StdioClientTransport({ ...launch, env, cwd: folder }))
      try {
        expect((await client.listTools()).tools.map((tool) => tool.name)).toContain(name)
        expect(textOf(await client.callTool({ name, arguments: JSON.parse(args) }))).toMatch(
          patternOf(answer),
        )
      } finally {
        await client.close()
      }
    },

    /** Exports a wallet's key under this name. */
    async wallet(variable, { terminal }) {
      await terminal.run(`export ${variable}=${(await fundedWallet()).key}`)
    },

    /** Imports an agent's file, grants it its budget, and exports its id and a token. */
    async agent(file, { folder, terminal }) {
      const { wallet } = await fundedWallet()
      const api = marketApi(stack.web, await signIn(stack.web, wallet))
      const imported = fromFile(readFileSync(join(folder, file), 'utf8'))
      const id = await api.agents.create.mutate({ spec: spec.encode(imported) })
      const { key } = await api.agents.get.query({ id })
      await facilitator.wait(await facilitator.grant(wallet, key, { budget: imported.budget }))
      await terminal.run(`export AGENT=${id} TOKEN=${await api.agents.setToken.mutate({ id, isOn: true })}`)
    },
  }
}
