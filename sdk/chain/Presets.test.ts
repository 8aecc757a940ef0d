import { getDefaultAsset } from '@x402/evm'
import { base, baseSepolia } from 'viem/chains'
import { usdc } from 'viem/tokens'
import { expect, test } from 'vitest'
import * as Presets from './Presets.ts'

test.each([
  ['base', base],
  ['base-sepolia', baseSepolia],
] as const)('%s agrees with viem and with x402', (name, chain) => {
  const preset = Presets.all.find((preset) => preset.name === name)
  expect(preset).toEqual({
    name,
    chainId: chain.id,
    rpc: chain.rpcUrls.default.http[0],
    usdc: usdc(chain.id).address,
  })
  expect(getDefaultAsset(`eip155:${chain.id}`)).toMatchObject({ asset: preset?.usdc, decimals: 6 })
})
