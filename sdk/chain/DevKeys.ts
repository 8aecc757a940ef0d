import { type Hex, keccak256, type PrivateKeyAccount, stringToHex } from 'viem'
import { privateKeyToAccount } from 'viem/accounts'
import * as Deployment from '../protocol/Deployment.ts'

export const roles = ['deployer', 'treasury', 'facilitator', 'operator', 'hotKey', 'buyer'] as const

export type Role = (typeof roles)[number]

type Where = Pick<Deployment.Deployment, 'chainId'>

const derive = (role: Role): Hex => keccak256(stringToHex(`farebox development key: ${role}`))

/** The first ten accounts of the mnemonic that anvil and Hardhat print, by the start of each address. */
const toolAccounts = [
  '0xf39Fd6e51aad',
  '0x70997970C518',
  '0x3C44CdDdB6a9',
  '0x90F79bf6EB2c',
  '0x15d34AAf5426',
  '0x9965507D1a55',
  '0x976EA74026E7',
  '0x14dC79964da2',
  '0x23618e81E3f5',
  '0xa0Ee7A142d26',
]

/** A key that everyone knows. Throws anywhere but on the local chain. */
export function key(deployment: Where, role: Role): Hex {
  if (!Deployment.isLocal(deployment)) throw new NotLocalError(deployment)
  return derive(role)
}

export function account(deployment: Where, role: Role): PrivateKeyAccount {
  return privateKeyToAccount(key(deployment, role))
}

/** Throws when an address whose key is public is about to be used off the local chain. */
export function refuse(deployment: Where, address: string): void {
  if (Deployment.isLocal(deployment)) return
  const known = [...toolAccounts, ...roles.map((role) => privateKeyToAccount(derive(role)).address)]
  if (known.some((start) => address.toLowerCase().startsWith(start.toLowerCase()))) {
    throw new NotLocalError(deployment)
  }
}

export class NotLocalError extends Error {
  override readonly name = 'DevKeys.NotLocalError'

  constructor({ chainId }: Where) {
    super(
      `Development keys are public, so they work only on the local chain. Use your own on chain ${chainId}.`,
    )
  }
}
