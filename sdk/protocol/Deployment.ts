import { getAddress, isAddress } from 'viem'
import * as z from 'zod'

/** An EVM address in any case, read as its checksummed form. */
export const address = z
  .string()
  .refine((text) => isAddress(text, { strict: false }), 'expected a 0x address of 40 hex digits')
  .transform((text) => getAddress(text))

export const version = 1

/** Where Farebox's contracts are. All of it is public. `stack.json` is one, with more fields. */
export const schema = z.object({
  version: z
    .literal(version, {
      error: ({ input }) =>
        `the deployment has version ${JSON.stringify(input)}, and this Farebox reads ${version}. Upgrade Farebox.`,
    })
    .optional(),
  /** `farebox deploy` sets it before its first transaction, and removes it after its last. */
  unfinished: z.never('the deployment was cut short. Run the same `farebox deploy` again.').optional(),
  chainId: z.int().positive(),
  rpc: z.url(),
  /** The first block that can hold one of our events. */
  startBlock: z.int().nonnegative().default(0),
  treasury: address,
  /** The Nostr relays on which this market's delegations and revocations are published. */
  relays: z.array(z.url()).default([]),
  /** For a trial with everything on one machine: sellers may be at loopback addresses, over plain HTTP. */
  allowLoopback: z.boolean().optional(),
  contracts: z.object({
    usdc: address,
    paymentManager: address,
    serviceRegistry: address,
    staking: address,
    reputation: address,
    entryPoint: address,
    accountFactory: address,
    paymaster: address,
  }),
})

export type Deployment = z.output<typeof schema>

export const localChainId = 31337

/** Development keys, demo wallets and the faucet are allowed on the local chain and nowhere else. */
export function isLocal(deployment: Pick<Deployment, 'chainId'>): boolean {
  return deployment.chainId === localChainId
}

/**
 * Whether strangers' URLs may point into this machine. Such a deployment must be taken only from a marketplace
 * that is itself on this machine.
 */
export function allowsLoopback(deployment: Pick<Deployment, 'chainId' | 'allowLoopback'>): boolean {
  return isLocal(deployment) || deployment.allowLoopback === true
}

export function isLoopback(url: string): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(new URL(url).hostname)
}
