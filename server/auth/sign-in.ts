import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto'
import { TRPCError } from '@trpc/server'
import { type Address, getAddress, isHex } from 'viem'
import { createSiweMessage, parseSiweMessage } from 'viem/siwe'
import type { Resources } from '../context.ts'
import type { Environment } from '../environment.ts'
import { isOwnOrigin } from './origin.ts'

const lifetimeMs = 10 * 60_000
const saltLength = 24

interface Terms {
  address: Address
  origin: string
  issuedAt: Date
  salt: string
}

/** The nonce vouches for the rest of the message, so nothing is stored until somebody has signed one. */
function compose(env: Environment, { address, origin, issuedAt, salt }: Terms): string {
  const tag = createHmac('sha256', env.authSecret)
    .update(['sign-in', address, origin, issuedAt.getTime(), salt].join(' '))
    .digest('hex')
  return createSiweMessage({
    version: '1',
    domain: new URL(origin).host,
    uri: origin,
    address,
    chainId: env.deployment.chainId,
    statement: 'Sign in to Farebox. This moves no money.',
    nonce: salt + tag.slice(0, 32),
    issuedAt,
    expirationTime: new Date(issuedAt.getTime() + lifetimeMs),
  })
}

/** An EIP-4361 message for `address` to sign on a page at `origin`. */
export function challenge(env: Environment, address: Address, origin: string): string {
  if (!isOwnOrigin(env.origin, origin)) {
    throw new TRPCError({
      code: 'BAD_REQUEST',
      message: `This marketplace signs people in at ${env.origin}. Open it there.`,
    })
  }
  return compose(env, {
    address,
    origin,
    issuedAt: new Date(),
    salt: randomBytes(saltLength / 2).toString('hex'),
  })
}

function isSame(a: string, b: string): boolean {
  const [left, right] = [Buffer.from(a), Buffer.from(b)]
  return left.length === right.length && timingSafeEqual(left, right)
}

/** Who signed a challenge: an EOA, a smart wallet, or one that is not deployed yet. Each is good once. */
export async function redeem(
  { env, db, chain }: Resources,
  message: string,
  signature: string,
): Promise<Address> {
  const { address, uri, nonce, issuedAt, expirationTime } = parseSiweMessage(message.slice(0, 1000))
  const foreign = new SignInError('That message is not one that this marketplace asked you to sign.')
  if (!address || !uri || !nonce || !issuedAt?.getTime() || !expirationTime || !isOwnOrigin(env.origin, uri))
    throw foreign
  const signer = getAddress(address)
  if (
    !isSame(
      message,
      compose(env, { address: signer, origin: uri, issuedAt, salt: nonce.slice(0, saltLength) }),
    )
  )
    throw foreign
  if (!isHex(signature) || !(await chain.client.verifyMessage({ address: signer, message, signature }))) {
    throw new SignInError('The signature does not belong to that address.')
  }
  const now = new Date()
  if (expirationTime <= now) throw new SignInError('The sign-in request has expired. Try again.')
  // Kept well past their expiry, since the clocks of several servers differ.
  await db.spentNonce.deleteMany({ where: { expiresAt: { lt: new Date(now.getTime() - lifetimeMs) } } })
  const { count } = await db.spentNonce.createMany({
    data: { nonce, expiresAt: expirationTime },
    skipDuplicates: true,
  })
  if (count === 0) throw new SignInError('That sign-in request has been used already. Try again.')
  return signer
}

/** Its message is safe to show. */
export class SignInError extends Error {
  override readonly name = 'SignInError'
}
