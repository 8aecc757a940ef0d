import { secp256k1 } from '@noble/curves/secp256k1.js'
import * as Bip322 from '../sdk/protocol/Bip322.ts'
import type * as BitcoinAddress from '../sdk/protocol/BitcoinAddress.ts'
import * as Delegation from '../sdk/protocol/Delegation.ts'
import * as DelegationChain from '../sdk/protocol/DelegationChain.ts'
import * as Envelope from '../sdk/protocol/Envelope.ts'
import * as Invocation from '../sdk/protocol/Invocation.ts'
import { Refusal } from '../sdk/protocol/Refusal.ts'
import * as Revocation from '../sdk/protocol/Revocation.ts'
import * as Wire from '../sdk/protocol/Wire.ts'
import { loadNativeCrypto } from '../sdk/system/native-crypto.ts'

export const crypto = await loadNativeCrypto()

export function newKey(type?: BitcoinAddress.Type): Bip322.Signer {
  return Bip322.signer(crypto, secp256k1.utils.randomSecretKey(), type)
}

interface Terms {
  scopes?: string[]
  principal?: Bip322.Signer
  agent?: Bip322.Signer
  expiresAt?: number
  now?: number
}

export interface TestGrant {
  principal: Bip322.Signer
  agent: Bip322.Signer
  chain: DelegationChain.DelegationChain
  /** The body of `POST /delegations`. */
  wire: DelegationChain.Wire
  /** For `openSession`. */
  delegationId: `0x${string}`
  /** A call's `_meta`. Identical calls get different milliseconds unless a time is given. */
  stamp(
    invocation: Invocation.Invocation,
    signedAt?: number,
  ): Record<string, ReturnType<typeof Invocation.sign>>
  revoke(by?: Bip322.Signer, now?: number): Revocation.Revocation
  subdelegate(terms?: Omit<Terms, 'principal'>): TestGrant
}

/** A signed delegation between new keys; by default for every MCP tool. */
export function grant({
  principal = newKey(),
  agent = newKey(),
  scopes = ['mcp:invoke'],
  ...times
}: Terms = {}): TestGrant {
  const draft = Delegation.draft(crypto, {
    principal: principal.address,
    agent: agent.address,
    scopes,
    ...times,
  })
  return over(DelegationChain.verify(crypto, Envelope.sign(draft, principal)), principal, agent)
}

function over(
  chain: DelegationChain.DelegationChain,
  principal: Bip322.Signer,
  signer: Bip322.Signer,
): TestGrant {
  const lastSigned = new Map<string, number>()
  return {
    principal,
    agent: signer,
    chain,
    wire: DelegationChain.toWire(chain),
    delegationId: `0x${chain.root.id}`,
    stamp(invocation, signedAt) {
      const content = Invocation.content(crypto, invocation)
      const next = Math.max(Date.now(), (lastSigned.get(content.hash) ?? 0) + 1)
      lastSigned.set(content.hash, next)
      return {
        [Wire.meta.action]: Invocation.sign({ crypto, chain, signer }, invocation, signedAt ?? next, content),
      }
    },
    revoke: (by = principal, now = Date.now()) =>
      Envelope.sign(Revocation.draft(crypto, chain.leaf, { signer: by.address, now }), by),
    subdelegate({ agent = newKey(), scopes = chain.leaf.envelope.scopes, ...times } = {}) {
      const draft = DelegationChain.draft(crypto, chain, { agent: agent.address, scopes, ...times })
      return over(DelegationChain.extend(crypto, chain, Envelope.sign(draft, signer)), signer, agent)
    },
  }
}

/** The code that an operation is refused with, or `accepted`. Any other error is thrown on. */
export function verdict(operation: () => unknown): string {
  try {
    operation()
    return 'accepted'
  } catch (error) {
    if (error instanceof Refusal) return error.refusal
    throw error
  }
}

export function verdictOf(operation: Promise<unknown>): Promise<string> {
  return operation.then(
    () => 'accepted',
    (error) =>
      verdict(() => {
        throw error
      }),
  )
}
