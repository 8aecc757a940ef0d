import { readFileSync } from 'node:fs'
import type { Hex } from 'viem'
import { privateKeyToAddress } from 'viem/accounts'
import * as z from 'zod'
import * as DevKeys from '../sdk/chain/DevKeys.ts'
import * as Deployment from '../sdk/protocol/Deployment.ts'

const httpUrl = z.url({ protocol: /^https?$/, error: 'expected an http or https URL' })

const gas = z
  .string()
  .regex(/^\d{1,18}$/, 'expected a whole number of gas')
  .transform(BigInt)

const deploymentFile = z
  .string('expected the path of a deployment file')
  .transform((path, context): unknown => {
    try {
      return JSON.parse(readFileSync(path, 'utf8').trim())
    } catch (error) {
      context.addIssue(`${path} is not a readable JSON file: ${(error as Error).message}`)
      return z.NEVER
    }
  })
  .pipe(Deployment.schema)

const variables = z.object({
  DATABASE_URL: z.url({ protocol: /^postgres(ql)?$/, error: 'expected a postgresql:// URL' }),
  FAREBOX_DEPLOYMENT: deploymentFile,
  FAREBOX_RPC: httpUrl.optional(),
  NEXTAUTH_URL: httpUrl,
  NEXTAUTH_SECRET: z.string('expected 32 or more random characters').min(32),
  FAREBOX_ENCRYPTION_KEY: z.string('expected 32 or more random characters').min(32),
  FAREBOX_FACILITATOR_KEY: z
    .string()
    .regex(/^(0x)?[0-9a-f]{64}$/i, 'expected a private key of 64 hex digits')
    .transform((key): Hex => `0x${key.slice(-64)}`)
    .optional(),
  FAREBOX_BUNDLER_URL: httpUrl.optional(),
  FAREBOX_GAS_PER_OWNER_DAY: gas.optional(),
  FAREBOX_GAS_PER_DAY: gas.optional(),
  FAREBOX_HOST_URL: httpUrl.regex(/^[^?#@]*$/, 'expected a URL with no query or password').optional(),
  FAREBOX_HOST_NODES: z.coerce.number('expected a whole number').int().min(0).default(100),
  FAREBOX_HOST_DATA: z.string().optional(),
  FAREBOX_HOST_PORT: z.coerce.number('expected a port number').int().min(1).max(65_535).default(8547),
  FAREBOX_HOST_ADDRESS: z.union([z.ipv4(), z.ipv6()], 'expected an IP address').default('127.0.0.1'),
  FAREBOX_IPFS_GATEWAY: httpUrl.optional(),
  FAREBOX_MODEL_URL: httpUrl.optional(),
  FAREBOX_MODEL_NAME: z.string().optional(),
  FAREBOX_WALLETCONNECT_PROJECT_ID: z.string().optional(),
})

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
  /** Without one, nothing is relayed or sponsored. */
  facilitatorKey?: Hex
  bundlerUrl?: string
  gasCaps?: { perOwnerDay?: bigint; perDay?: bigint }
  /** Without it, no node is hosted. `url` has no trailing slash; only the host process needs `data`. */
  hosting?: { url: string; mostNodes: number; data?: string; port: number; address: string }
  ipfsGateway?: string
  /** An OpenAI-compatible model that every user's agents may use. */
  model?: { url: string; name: string }
  walletConnectProjectId?: string
}

/** Reads the server's settings, naming every variable that is wrong. A blank one counts as unset. */
export function parseEnvironment(source: Record<string, string | undefined>): Environment {
  const trimmed = Object.entries(source).map(([name, value]) => [name, value?.trim() || undefined])
  const { data, error } = variables.safeParse(Object.fromEntries(trimmed))
  if (error) {
    const lines = error.issues.map(({ path, message }) => `  ${path.join('.')}: ${message}`)
    throw new Error(`The environment needs mending (see docs/configuration.md):\n${lines.join('\n')}`)
  }
  const facilitatorKey = data.FAREBOX_FACILITATOR_KEY
  if (facilitatorKey) DevKeys.refuse(data.FAREBOX_DEPLOYMENT, privateKeyToAddress(facilitatorKey))
  const { FAREBOX_MODEL_URL: url, FAREBOX_MODEL_NAME: name } = data
  if (!url !== !name) throw new Error('Set both FAREBOX_MODEL_URL and FAREBOX_MODEL_NAME, or neither.')
  const hostUrl = data.FAREBOX_HOST_URL && new URL(data.FAREBOX_HOST_URL).href.replace(/\/+$/, '')
  if (hostUrl?.startsWith('http:') && !Deployment.isLocal(data.FAREBOX_DEPLOYMENT)) {
    throw new Error('FAREBOX_HOST_URL must be an https URL, as buyers pay no other kind.')
  }
  return {
    databaseUrl: data.DATABASE_URL,
    deployment: data.FAREBOX_DEPLOYMENT,
    rpc: data.FAREBOX_RPC ?? data.FAREBOX_DEPLOYMENT.rpc,
    origin: new URL(data.NEXTAUTH_URL).origin,
    authSecret: data.NEXTAUTH_SECRET,
    encryptionKey: data.FAREBOX_ENCRYPTION_KEY,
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
