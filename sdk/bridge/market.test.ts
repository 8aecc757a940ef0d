import { zeroAddress } from 'viem'
import { expect, onTestFinished, test, vi } from 'vitest'
import * as Deployment from '../protocol/Deployment.ts'
import { marketInfo, marketOrigin } from './market.ts'

test.each([
  [' https://Market.example/connect?key=1 \r\n', 'https://market.example'],
  ['market.example', 'https://market.example'],
  ['localhost:3000/', 'http://localhost:3000'],
  ['http://127.0.0.1:3000', 'http://127.0.0.1:3000'],
])('%j is the market at %s', (typed, origin) => expect(marketOrigin(typed)).toBe(origin))

test.each([
  ['http://market.example', /not HTTPS/],
  ['http://127.0.0.1.market.example', /not HTTPS/],
  ['file:///market', /not a market's address/],
  ['', /not a market's address/],
])('%j is refused', (typed, message) => expect(() => marketOrigin(typed)).toThrow(message))

test.each([{ chainId: Deployment.localChainId }, { chainId: 8453, allowLoopback: true }])(
  'a deployment with %j is taken only from a market on this machine',
  async (chain) => {
    const names = Deployment.schema.shape.contracts.keyof().options
    const contracts = Object.fromEntries(names.map((name) => [name, zeroAddress]))
    const deployment = { ...chain, rpc: 'https://rpc.example', treasury: zeroAddress, contracts }
    vi.stubGlobal('fetch', async () => Response.json({ deployment }))
    onTestFinished(() => void vi.unstubAllGlobals())
    await expect(marketInfo('https://market.example')).rejects.toThrow('only a market on this machine')
    expect(await marketInfo('http://localhost:3000')).toMatchObject({ deployment })
  },
)
