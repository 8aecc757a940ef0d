import { lookup } from 'node:dns/promises'
import { dirname, join, resolve } from 'node:path'
import { formatEther, type Hex, http, type PrivateKeyAccount } from 'viem'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import { nodeVariables } from '../../node-runtime/variables.ts'
import { marketInfo, marketOrigin } from '../../sdk/bridge/market.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import * as Facilitator from '../../sdk/chain/Facilitator.ts'
import * as Operators from '../../sdk/chain/Operators.ts'
import * as Token from '../../sdk/chain/Token.ts'
import { gist } from '../../sdk/client/plain-text.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { readConfigFile } from '../../sdk/system/config-file.ts'
import { checkAddress, checkUrl } from '../../sdk/system/guard.ts'
import { writePrivate } from '../../sdk/system/home.ts'
import { readKey, readVariables } from '../../sdk/system/variables.ts'
import { localMarket } from '../local-market.ts'
import type { Flags } from './flags.ts'
import type { Saved } from './saved-config.ts'

export interface Seller {
  market: string
  chain: Chain.Chain
  isLocal: boolean
  facilitator: string | undefined
  owner: PrivateKeyAccount
  hotKey: PrivateKeyAccount
}

/** Generous figures, for telling an empty wallet from one that will do. */
const gas = { enrolment: 500_000n, listing: 900_000n, settlements: 1_500_000n }

/** Finds the market and the seller's keys. It makes the hot key, and on the local chain the owner's too. */
export async function findSeller(saved: Saved, flags: Flags, env: NodeJS.ProcessEnv): Promise<Seller> {
  const market = marketOrigin(flags.market ?? saved.config?.market ?? (await localMarket(flags.data)))
  const { deployment, facilitator } = await marketInfo(market)
  const file = saved.config?.deployment && resolve(dirname(saved.path), saved.config.deployment)
  const held = file ? await readConfigFile(file, Deployment.schema) : deployment
  if (
    held.chainId !== deployment.chainId ||
    held.contracts.paymentManager !== deployment.contracts.paymentManager
  ) {
    throw new Error(
      `${saved.path} sells on another deployment than ${market}. Give this one its own file with --config.`,
    )
  }

  const isLocal = Deployment.isLocal(deployment)
  const kept = (variable: string, name: string): Hex => {
    const file = join(saved.folder, name)
    if (!env[variable]) writePrivate(file, `${generatePrivateKey()}\n`, 'keep')
    return readKey(variable, file, env) as Hex
  }
  const { ownerKeyFile } = flags
  const ownerKey =
    isLocal && !ownerKeyFile
      ? kept('FAREBOX_OWNER_KEY', 'owner-key')
      : readKey('FAREBOX_OWNER_KEY', ownerKeyFile, ownerKeyFile ? {} : env)
  if (!ownerKey) {
    throw new Error(
      ownerKeyFile
        ? '--owner-key-file names no file. It takes the path of a file that holds the key, never the key.'
        : `Selling on chain ${deployment.chainId} needs the wallet that stakes and is paid. Put its private key in FAREBOX_OWNER_KEY, or in a file named by --owner-key-file. Nothing was spent.`,
    )
  }
  const [owner, hotKey] = [
    privateKeyToAccount(ownerKey),
    privateKeyToAccount(kept('FAREBOX_HOT_KEY', 'hot-key')),
  ]
  for (const { address } of [owner, hotKey]) DevKeys.refuse(deployment, address)
  const used = isLocal ? deployment : held
  const { FAREBOX_RPC = used.rpc } = readVariables(nodeVariables.pick({ FAREBOX_RPC: true }), env)
  const chain = Chain.connect(used, http(FAREBOX_RPC))
  await Chain.assertDeployed(chain)
  return { market, chain, isLocal, facilitator, owner, hotKey }
}

/** Gives the stake still to be paid. Throws with all that is missing; on the local chain the faucet supplies it. */
export async function assertReady(
  seller: Seller,
  endpoint: string | undefined,
  listings: number,
): Promise<bigint> {
  const { chain, owner, hotKey, isLocal, facilitator } = seller
  const [operator, minimum, gasPrice] = await Promise.all([
    Operators.get(chain, owner.address),
    Operators.minimumStake(chain),
    chain.client.getGasPrice(),
  ])
  const stake = minimum > (operator?.stake ?? 0n) ? minimum - (operator?.stake ?? 0n) : 0n
  const needs = [
    {
      role: 'owner',
      account: owner,
      usdc: stake,
      wei: gasPrice * ((stake > 0n ? gas.enrolment : 0n) + gas.listing * BigInt(listings)),
    },
    { role: 'hot key', account: hotKey, usdc: 0n, wei: gasPrice * gas.settlements },
  ]
  const missing = isLocal ? [] : await endpointFaults(endpoint, chain.deployment)
  for (const {
    role,
    account: { address },
    usdc,
    wei,
  } of needs) {
    const shortfalls = async (): Promise<string[]> => {
      const [dollars, ether] = await Promise.all([
        Token.balance(chain, address),
        chain.client.getBalance({ address }),
      ])
      return [
        ...(dollars < usdc
          ? [`Stake: send ${Amount.format(usdc - dollars)} of USDC to the ${role}, ${address}.`]
          : []),
        ...(ether < wei
          ? [`Gas: send at least ${formatEther(wei - ether)} ETH to the ${role}, ${address}.`]
          : []),
      ]
    }
    if (isLocal && facilitator && (await shortfalls()).length > 0) {
      const faucet = Facilitator.client(chain, { url: facilitator })
      await faucet.wait(await faucet.faucet(address))
    }
    missing.push(...(await shortfalls()))
  }
  if (missing.length > 0)
    throw new Error(['Nothing was spent. Run this again once you have:', ...missing].join('\n  '))
  return stake
}

async function endpointFaults(
  endpoint: string | undefined,
  deployment: Deployment.Deployment,
): Promise<string[]> {
  const fix = "Give --endpoint the public HTTPS address of a proxy or tunnel to the node's port."
  if (!endpoint) return [`An endpoint: ${fix}`]
  try {
    const guard = { allowLoopback: Deployment.allowsLoopback(deployment) }
    const { hostname, protocol } = checkUrl(endpoint, guard)
    for (const { address } of await lookup(hostname.replace(/^\[|\]$/g, ''), { all: true }))
      checkAddress(address, protocol, guard)
    return []
  } catch (error) {
    return [`An endpoint that buyers can reach (${gist(error)}). ${fix}`]
  }
}
