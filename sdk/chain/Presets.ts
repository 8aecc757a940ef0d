import type { Address } from 'viem'

export interface Preset {
  name: string
  chainId: number
  /** The chain's own public endpoint, which needs no key. */
  rpc: string
  /** Circle's USDC. */
  usdc: Address
}

export const all: readonly Preset[] = [
  {
    name: 'base',
    chainId: 8453,
    rpc: 'https://mainnet.base.org',
    usdc: '0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913',
  },
  {
    name: 'base-sepolia',
    chainId: 84_532,
    rpc: 'https://sepolia.base.org',
    usdc: '0x036CbD53842c5426634e7929541eC2318f3dCF7e',
  },
]
