import type { Hex } from 'viem'
import { privateKeyToAddress } from 'viem/accounts'
import * as z from 'zod'
import * as DevKeys from '../sdk/chain/DevKeys.ts'
import * as Deployment from '../sdk/protocol/Deployment.ts'
import {
  deploymentFile,
  httpUrl,
  ipAddress,
  port,
  postgresUrl,
  privateKey,
  readVariables,
  type Variables,
} from '../sdk/system/variables.ts'
import { type GasCaps, standardCaps } from './facilitator/caps.ts'

const gas = z
  .string()
  .regex(/^\d{1,18}$/, 'expected a whole number of gas')
  .transform(BigInt)

const secret = z.string('expected 32 or more random characters').min(32)

const origin = httpUrl.pipe(
  z
    .string()
    .refine(
      (url) => /^[^/]+\/\/[^/?#@]+\/*$/.test(url),
      'expected an origin with no path, such as https://market.example',
    )
    .refine(
      (url) => /^https:/i.test(url) || Deployment.isLoopback(url),
      'expected an https URL, as buyers pair with no other kind',
    ),
)

export const serverVariables = z.object({
  DATABASE_URL: postgresUrl,
  FAREBOX_DEPLOYMENT: deploymentFile,
  FAREBOX_RPC: httpUrl.optional(),
  NEXTAUTH_URL: origin,
  NEXTAUTH_SECRET: secret,
  FAREBOX_ENCRYPTION_KEY: secret,
  FAREBOX_WEB_PORT: port.default(3000),
  FAREBOX_WEB_ADDRESS: ipAddress.default('127.0.0.1'),
  FAREBOX_WORKER_PORT: port.optional(),
  FAREBOX_WORKER_ADDRESS: ipAddress.default('127.0.0.1'),
  FAREBOX_FACILITATOR_KEY: privateKey.optional(),
  FAREBOX_BUNDLER_URL: httpUrl.optional(),
  FAREBOX_GAS_PER_OWNER_DAY: gas.default(standardCaps.perOwnerDay),
  FAREBOX_GAS_PER_DAY: gas.default(standardCaps.perDay),
  FAREBOX_HOST_URL: httpUrl.regex(/^[^?#@]*$/, 'expected a URL with no query or password').optional(),
  FAREBOX_HOST_NODES: z
    .string()
    .regex(/^\d{1,6}$/, 'expected a whole number')
    .transform(Number)
    .default(100),
  FAREBOX_HOST_DATA: z.string().optional(),
  FAREBOX_HOST_PORT: port.default(8547),
  FAREBOX_HOST_ADDRESS: ipAddress.default('127.0.0.1'),
  FAREBOX_IPFS_GATEWAY: httpUrl.optional(),
  FAREBOX_MODEL_URL: httpUrl.optional(),
  FAREBOX_MODEL_NAME: z.string().optional(),
  FAREBOX_WALLETCONNECT_PROJECT_ID: z.string().optional(),
})

export interface Listening {
  port: number
  address: string
}

export interface Environment {
  databaseUrl: string
  /** Public: browsers and buyers get it as it is, with its `rpc`. */
  deployment: Deployment.Deployment
  /** What the server itself talks to. It may hold an API key, so it never leaves the server. */
  rpc: string
  /** The web app's public origin, with no trailing slash. */
  origin: string
  authSecret: string
  /** Encrypts the keys that the database holds. */
  encryptionKey: string
  /** Where a worker answers health checks. */
  worker?: Listening
  /** Without one, nothing is relayed or sponsored. */
  facilitatorKey?: Hex
  bundlerUrl?: string
  gasCaps?: Partial<GasCaps>
  /** Without it, no node is hosted. `url` has no trailing slash; only the host process needs `data`. */
  hosting?: Listening & { url: string; mostNodes: number; data?: string }
  ipfsGateway?: string
  /** An OpenAI-compatible model that every user's agents may use. */
  model?: { url: string; name: string }
  walletConnectProjectId?: string
}

/** Reads the settings that the web app, workers and the host share. */
export function parseEnvironment(source: Variables): Environment & { web: Listening } {
  const data = readVariables(serverVariables, source)
  const deployment = data.FAREBOX_DEPLOYMENT
  if (deployment.allowLoopback && !Deployment.isLoopback(data.NEXTAUTH_URL)) {
    throw new Error(
      `The deployment file has "allowLoopback", which would let visitors to ${data.NEXTAUTH_URL} reach into this machine. Remove it.`,
    )
  }
  const facilitatorKey = data.FAREBOX_FACILITATOR_KEY
  if (facilitatorKey) DevKeys.refuse(deployment, privateKeyToAddress(facilitatorKey))
  const { FAREBOX_MODEL_URL: url, FAREBOX_MODEL_NAME: name } = data
  if (!url !== !name) throw new Error('Set both FAREBOX_MODEL_URL and FAREBOX_MODEL_NAME, or neither.')
  const hostUrl = data.FAREBOX_HOST_URL && new URL(data.FAREBOX_HOST_URL).href.replace(/\/+$/, '')
  if (hostUrl?.startsWith('http:') && !Deployment.allowsLoopback(deployment)) {
    throw new Error('FAREBOX_HOST_URL must be an https URL, as buyers pay no other kind.')
  }
  return {
    databaseUrl: data.DATABASE_URL,
    deployment,
    rpc: data.FAREBOX_RPC ?? deployment.rpc,
    origin: new URL(data.NEXTAUTH_URL).origin,
    authSecret: data.NEXTAUTH_SECRET,
    encryptionKey: data.FAREBOX_ENCRYPTION_KEY,
    web: { port: data.FAREBOX_WEB_PORT, address: data.FAREBOX_WEB_ADDRESS },
    worker: data.FAREBOX_WORKER_PORT
      ? { port: data.FAREBOX_WORKER_PORT, address: data.FAREBOX_WORKER_ADDRESS }
      : undefined,
    facilitatorKey,
    bundlerUrl: data.FAREBOX_BUNDLER_URL,
    gasCaps: { perOwnerDay: data.FAREBOX_GAS_PER_OWNER_DAY, perDay: data.FAREBOX_GAS_PER_DAY },
    model: url && name ? { url, name } : undefined,
    hosting: hostUrl
      ? {
          url: hostUrl,
          mostNodes: data.FAREBOX_HOST_NODES,
          data: data.FAREBOX_HOST_DATA,
          port: data.FAREBOX_HOST_PORT,
          address: data.FAREBOX_HOST_ADDRESS,
        }
      : undefined,
    ipfsGateway: data.FAREBOX_IPFS_GATEWAY,
    walletConnectProjectId: data.FAREBOX_WALLETCONNECT_PROJECT_ID,
  }
}
