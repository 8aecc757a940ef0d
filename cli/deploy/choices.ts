import { type Address, getAddress, isAddress, type PrivateKeyAccount, parseEther } from 'viem'
import { privateKeyToAccount, privateKeyToAddress } from 'viem/accounts'
import * as z from 'zod'
import type * as Blueprint from '../../sdk/chain/Blueprint.ts'
import * as Presets from '../../sdk/chain/Presets.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { httpUrl, privateKey, readKey, readVariables, type Variables } from '../../sdk/system/variables.ts'

/** What `farebox deploy` was asked to do. */
export interface Choices
  extends Pick<Flags, 'out' | 'rpc' | 'relay' | 'allowLoopback' | 'confirmations' | 'yes' | 'dryRun'> {
  preset: Presets.Preset | undefined
  /** It may hold an API key, so it is neither printed nor written. */
  privateRpc: string | undefined
  deployer: PrivateKeyAccount
  terms: Blueprint.Terms
}

const text = z.string('it is needed').trim()

/** Money goes to these for ever, so a checksum that is there must hold. */
const address = text
  .refine((typed) => isAddress(typed), 'expected a 0x address; one in mixed case must have a good checksum')
  .transform((typed): Address => getAddress(typed))

const ether = text
  .regex(/^(\d{1,9}(\.\d{1,18})?|\.\d{1,18})$/, 'expected an amount of ETH, such as 0.01')
  .transform((typed) => parseEther(typed))

/** Providers put a key in the user name, the query, or a long segment of the path or of the host's name. */
function mayHoldKey(url: string): boolean {
  const { username, password, search, pathname, hostname } = new URL(url)
  return (
    Boolean(username || password || search) || /[\w-]{16}/.test(pathname) || /[0-9a-f]{20}/.test(hostname)
  )
}

/** A page served over HTTPS may reach nothing else. */
const isSecure = (url: string): boolean => /^(https|wss):/i.test(url) || Deployment.isLoopback(url)

const flagsSchema = z.object({
  chain: text.optional(),
  rpc: httpUrl
    .pipe(
      z
        .string()
        .refine(
          (url) => !mayHoldKey(url),
          'it seems to hold an API key, and every visitor would get it. Put that URL in FAREBOX_RPC, and a keyless one here',
        )
        .refine(isSecure, 'browsers need an https URL. Put a private one in FAREBOX_RPC'),
    )
    .optional(),
  usdc: address.optional(),
  entryPoint: address.optional(),
  treasury: address,
  facilitator: address.optional(),
  minimumStake: text,
  paymasterDeposit: ether,
  paymasterStake: ether,
  relay: z
    .array(
      z
        .url({ protocol: /^wss?$/, error: 'expected a wss:// URL' })
        .pipe(z.string().refine(isSecure, 'expected a wss:// URL')),
    )
    .optional(),
  confirmations: text.regex(/^\d{1,4}$/, 'expected a number of blocks').transform(BigInt),
  keyFile: z.string().optional(),
  out: z.string(),
  allowLoopback: z.literal(true).optional(),
  dryRun: z.literal(true).optional(),
  yes: z.literal(true).optional(),
})

type Flags = z.output<typeof flagsSchema>

const deployVariables = z.object({
  FAREBOX_DEPLOYER_KEY: privateKey.optional(),
  FAREBOX_FACILITATOR_KEY: privateKey.optional(),
  FAREBOX_RPC: httpUrl.optional(),
})

export function readChoices(given: unknown, env: Variables): Choices {
  const { data: flags, error } = flagsSchema.safeParse(given)
  if (error) {
    const flagOf = (name: unknown): string => `--${String(name).replace(/[A-Z]/g, '-$&').toLowerCase()}`
    throw new Error(error.issues.map(({ path, message }) => `${flagOf(path[0])}: ${message}.`).join('\n'))
  }
  const variables = readVariables(deployVariables, env)
  const key = flags.keyFile ? readKey('', flags.keyFile, {}) : variables.FAREBOX_DEPLOYER_KEY
  if (!key) {
    throw new Error(
      flags.keyFile
        ? '--key-file names no file. It takes the path of a file that holds the key, never the key.'
        : "Put the deployer's private key in FAREBOX_DEPLOYER_KEY, or in a file named by --key-file.",
    )
  }
  const facilitatorKey = variables.FAREBOX_FACILITATOR_KEY
  const sponsor = flags.facilitator ?? (facilitatorKey && privateKeyToAddress(facilitatorKey))
  if (!sponsor)
    throw new Error("Give the facilitator's address with --facilitator, or set FAREBOX_FACILITATOR_KEY.")

  const deployer = privateKeyToAccount(key)
  const preset = Presets.all.find(({ name }) => name === flags.chain)
  const { treasury, usdc = preset?.usdc, entryPoint, paymasterDeposit, paymasterStake } = flags
  return {
    ...flags,
    preset,
    privateRpc: variables.FAREBOX_RPC,
    deployer,
    terms: {
      admin: deployer.address,
      treasury,
      sponsor,
      usdc,
      entryPoint,
      minimumStake: Amount.parse(flags.minimumStake),
      paymasterDeposit,
      paymasterStake,
    },
  }
}
