import { getAddress, isAddress } from 'viem'
import * as z from 'zod'

/** An EVM address in any case, read as its checksummed form. */
export const address = z
  .string()
  .refine((text) => isAddress(text, { strict: false }), 'expected a 0x address of 40 hex digits')
  .transform((text) => getAddress(text))

/** Where Farebox's contracts are. `stack.json` is one, with more fields. */
export const schema = z.object({
  chainId: z.int().positive(),
  rpc: z.url(),
  /** The first block that can hold one of our events. */
  startBlock: z.int().nonnegative().default(0),
  treasury: address,
  /** The Nostr relays on which this market's delegations and revocations are published. */
  relays: z.array(z.url()).default([]),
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

/** Development keys, the faucet and loopback endpoints are allowed on the local chain and nowhere else. */
export function isLocal(deployment: Pick<Deployment, 'chainId'>): boolean {
  return deployment.chainId === localChainId
}
