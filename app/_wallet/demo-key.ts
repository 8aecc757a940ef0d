import type { Hex } from 'viem'
import { generatePrivateKey } from 'viem/accounts'

const name = 'farebox.v1.demo-wallet'

/** This browser's throw-away wallet for the local chain, if it has made one. */
export function findDemoKey(): Hex | undefined {
  return (localStorage.getItem(name) as Hex | null) ?? undefined
}

export function ensureDemoKey(): Hex {
  const key = findDemoKey() ?? generatePrivateKey()
  localStorage.setItem(name, key)
  return key
}
