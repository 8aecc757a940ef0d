import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as Token from '../sdk/chain/Token.ts'
import { createStamper, type Wire, walletFunder } from '../sdk/index.ts'
import { createNodeClient, openAuditLog } from '../sdk/node.ts'
import type { Service } from '../sdk/protocol/Service.ts'
import { person, type TestChain } from '../test/chain.ts'
import { crypto, type TestGrant } from '../test/delegation.ts'

export interface WalletBuyer {
  home: string
  call(args: Record<string, unknown>, idempotencyKey?: string): Promise<Wire.ToolResult>
  /** Settles, and checks that the wallet is down by the price of its calls and no more. */
  finish(): Promise<void>
}

/** The SDK's client with its journal on disk, buying a service's `echo`. Under a grant it keeps an audit log too. */
export async function walletBuyer(
  chain: TestChain,
  service: Service,
  granted?: TestGrant,
): Promise<WalletBuyer> {
  const { deployment } = chain
  const home = await mkdtemp(join(tmpdir(), 'farebox-bench-'))
  const wallet = await chain.buyer()
  const funds = await Token.balance(chain, wallet.address)
  const audit = openAuditLog(join(home, 'audit'), console.error)
  const stamper =
    granted && createStamper({ chain: granted.wire, signer: granted.agent, crypto, fetch, audit })
  const funder = walletFunder({ deployment, wallet, signerKey: person().key })
  const client = await createNodeClient({
    deployment,
    funder,
    home,
    stamper,
    deposit: 20_000_000n,
    rate: false,
  })
  let calls = 0n
  return {
    home,
    async call(args, idempotencyKey) {
      calls++
      return (await client.call(service.id, 'echo', args, { idempotencyKey })).result
    },
    async finish() {
      await client.close()
      audit.close()
      await rm(home, { recursive: true })
      const spent = funds - (await Token.balance(chain, wallet.address))
      if (spent !== calls * service.pricePerCall) throw new Error(`${calls} calls were settled for ${spent}.`)
    },
  }
}
