import {
  type Address,
  createTestClient,
  encodeDeployData,
  getAddress,
  type Hex,
  http,
  parseEther,
} from 'viem'
import * as Blueprint from '../sdk/chain/Blueprint.ts'
import * as Chain from '../sdk/chain/Chain.ts'
import { bytecode } from '../sdk/chain/generated/bytecode/LocalUSDC.ts'
import { abi } from '../sdk/chain/generated/LocalUSDC.ts'
import { startAnvil } from './anvil.ts'
import { person } from './chain.ts'

/** A chain that is not the development one. A stranger has put a USDC and the EntryPoint on it, and no Farebox. */
export async function startSecondChain(chainId: number) {
  const { rpc, stop } = await startAnvil()
  const test = createTestClient({ mode: 'anvil', transport: http(rpc) })
  await test.request({ method: 'anvil_setChainId', params: [chainId] } as never)
  const client = Object.assign(Chain.createClient({ chainId, rpc }), { pollingInterval: 50 })

  async function funded() {
    const account = person()
    await test.setBalance({ address: account.address, value: parseEther('1') })
    return account
  }
  const issuer = await funded()
  async function create(data: Hex): Promise<Address> {
    const { contractAddress } = await Chain.send({ client }, issuer, { data } as Chain.Call)
    return getAddress(contractAddress as Address)
  }

  const usdc = await create(encodeDeployData({ abi, bytecode, args: ['USDC', issuer.address] }))
  const { address } = issuer
  const amounts = { minimumStake: 0n, paymasterDeposit: 0n, paymasterStake: 0n }
  const [entryPoint] = Blueprint.from({
    admin: address,
    treasury: address,
    sponsor: address,
    ...amounts,
  }).steps
  const call = await entryPoint?.due(client, await client.getBlockNumber())
  await Chain.send({ client }, issuer, call as Chain.Call)
  return { rpc, chainId, client, test, usdc, issuer, funded, stop }
}
