import {
  type Address,
  createTestClient,
  encodeDeployData,
  getAddress,
  type Hex,
  http,
  type PrivateKeyAccount,
  parseEther,
} from 'viem'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import { sendTransaction } from 'viem/actions'
import * as Accounts from '../sdk/chain/Accounts.ts'
import * as Budgets from '../sdk/chain/Budgets.ts'
import * as Chain from '../sdk/chain/Chain.ts'
import * as Deployer from '../sdk/chain/Deployer.ts'
import * as DevKeys from '../sdk/chain/DevKeys.ts'
import { bytecode } from '../sdk/chain/generated/bytecode/LocalWallet.ts'
import { abi } from '../sdk/chain/generated/LocalWallet.ts'
import * as Listing from '../sdk/chain/Listing.ts'
import * as Operators from '../sdk/chain/Operators.ts'
import * as Sessions from '../sdk/chain/Sessions.ts'
import * as Token from '../sdk/chain/Token.ts'
import type { Deployment } from '../sdk/protocol/Deployment.ts'
import type { Service } from '../sdk/protocol/Service.ts'
import type { Session } from '../sdk/protocol/Session.ts'
import * as Voucher from '../sdk/protocol/Voucher.ts'
import { startAnvil } from './anvil.ts'

/** A viem account that also shows its secret key. */
export type Person = PrivateKeyAccount & { key: Hex }

export type TestChain = Awaited<ReturnType<typeof startChain>>

export function person(key = generatePrivateKey()): Person {
  return { ...privateKeyToAccount(key), key }
}

/** A fresh anvil on a free port, with everything deployed. It is a `Chain`, so any module takes it. */
export async function startChain() {
  const anvil = await startAnvil()
  const chain = await attachChain(await Deployer.local(anvil.rpc))
  await chain.mint(chain.operator.address, await Operators.minimumStake(chain))
  return { ...chain, stop: anvil.stop }
}

/** The same conveniences on a chain that is up. Processes that share one each need a `sender`, or their nonces clash. */
export async function attachChain(deployment: Deployment, sender?: Person) {
  const chain = Chain.connect(deployment)
  const test = createTestClient({ mode: 'anvil', transport: http(deployment.rpc) })
  const [deployer, operator, hotKey] = [role('deployer'), role('operator'), role('hotKey')]
  const domain = Voucher.domainOf(deployment)
  let listings = 0

  function role(name: DevKeys.Role): Person {
    return person(DevKeys.key(deployment, name))
  }

  async function mint(address: Address, usdc: bigint) {
    await Chain.send(chain, sender ?? deployer, Token.mintCall(chain, address, usdc))
  }

  /** A new person with $1,000 and gas, unless told otherwise. */
  async function buyer({ usdc = 1_000_000_000n, eth = parseEther('10') } = {}) {
    const account = person()
    await test.setBalance({ address: account.address, value: eth })
    if (usdc > 0n) await mint(account.address, usdc)
    return account
  }

  return {
    ...chain,
    test,
    domain,
    /** The contracts' administrator, who can also block an address in USDC. */
    deployer,
    /** The owner and the hot key of every service that names no other. */
    operator,
    hotKey,
    mint,
    buyer,

    /** A new service at $0.001 a call. */
    service(options: Partial<Listing.Options> = {}): Promise<Service> {
      return Listing.publish(chain, {
        owner: operator,
        hotKey,
        category: `mcp:test-${++listings}`,
        // The chain is the one server that every test has of its own, and it is no MCP server.
        endpoint: (id) => `${deployment.rpc}/s/${id}/mcp`,
        pricePerCall: 1000n,
        ...options,
      })
    },

    /** An open session, by default for 100 calls. A smart wallet's opens gaslessly. */
    async session(
      options: { buyer: Person | Chain.Signer; service: Service } & Partial<Sessions.Terms>,
    ): Promise<Session> {
      const { buyer, service, ...terms } = options
      const { id: serviceId, pricePerCall: maxPrice } = service
      const order = await Sessions.order(chain, { serviceId, maxPrice, deposit: maxPrice * 100n, ...terms })
      await Chain.send(chain, sender ?? deployer, await Sessions.gaslessOpenCall(chain, buyer, order))
      return (await Sessions.find(chain, buyer.address, order)) as Session
    },

    async voucher(
      signer: Chain.Signer,
      sessionId: bigint,
      cumulativeAmount: bigint,
    ): Promise<Voucher.Signed> {
      const voucher = { sessionId, cumulativeAmount }
      return { ...voucher, signature: await signer.signTypedData(Voucher.typedData(domain, voucher)) }
    },

    /** Settles as the default operator would. */
    settle: (voucher: Voucher.Signed) => Chain.send(chain, hotKey, Sessions.settleCall(chain, voucher)),

    /** A funded account and its session key, which has no ETH. The budget is $10 unless told otherwise. */
    async budget(options: Partial<Budgets.Grant> & { owner?: Person; key?: Person } = {}) {
      const { owner = await buyer(), key = person(), ...limits } = options
      const grant = { budget: 10_000_000n, ...limits }
      await Chain.send(
        chain,
        sender ?? deployer,
        await Accounts.fundAndGrantCall(chain, owner, key.address, grant),
      )
      return { owner, key, account: await Budgets.accountOf(chain, owner.address) }
    },

    /** An ERC-1271 wallet with $1,000, which signs with its owner's key. */
    async smartWallet(): Promise<Chain.Signer & { owner: Person }> {
      const owner = await buyer({ usdc: 0n })
      const data = encodeDeployData({ abi, bytecode, args: [owner.address] })
      const hash = await sendTransaction(chain.client, { account: owner, chain: null, data })
      const { contractAddress } = await chain.client.waitForTransactionReceipt({ hash })
      const address = getAddress(contractAddress as Address)
      await mint(address, 1_000_000_000n)
      return { address, owner, signTypedData: owner.signTypedData }
    },

    async travel(seconds: number) {
      await test.increaseTime({ seconds })
      await test.mine({ blocks: 1 })
    },
  }
}
