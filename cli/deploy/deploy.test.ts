import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Hex, parseEther, parseTransaction, zeroAddress } from 'viem'
import { entryPoint08Abi, entryPoint08Address } from 'viem/account-abstraction'
import { afterAll, afterEach, expect, test, vi } from 'vitest'
import * as Blueprint from '../../sdk/chain/Blueprint.ts'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import * as Fees from '../../sdk/chain/Fees.ts'
import * as Presets from '../../sdk/chain/Presets.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { type Person, person } from '../../test/chain.ts'
import { commandLine } from '../../test/command.ts'
import { listen } from '../../test/loopback.ts'
import { startRpcProxy } from '../../test/rpc-proxy.ts'
import { startSecondChain } from '../../test/second-chain.ts'
import { registerDeploy } from '../commands/deploy.ts'

const chain = await startSecondChain(84_532)
const { client } = chain
const provider = await startRpcProxy(chain.rpc)
const folder = mkdtempSync(join(tmpdir(), 'farebox-deploy-'))
afterAll(async () => {
  await Promise.all([provider.stop(), chain.stop()])
  rmSync(folder, { recursive: true })
})
afterEach(() => {
  vi.unstubAllEnvs()
  provider.refuses = () => false
})

const farebox = commandLine(registerDeploy)
const [treasury, facilitator] = [person().address, person().address]
const fileOf = ({ address }: Person) => join(folder, `${address}.json`)
const read = (deployer: Person) => JSON.parse(readFileSync(fileOf(deployer), 'utf8'))
const refused = (text: string | RegExp) => ({ code: 1, text: expect.stringMatching(text) })

/** `--rpc` is always given, so that no preset's own RPC is dialled. */
function deploy(deployer: Person, changes: Record<string, string | boolean | undefined> = {}) {
  vi.stubEnv('FAREBOX_DEPLOYER_KEY', deployer.key)
  const standard = { rpc: chain.rpc, usdc: chain.usdc, treasury, facilitator, confirmations: '0', yes: true }
  const flags = Object.entries({ ...standard, out: fileOf(deployer), ...changes })
  return farebox(
    'deploy',
    ...flags.flatMap(([name, value]) => (value ? `--${name}${value === true ? '' : `=${value}`}` : [])),
  )
}

async function contract(bytecode: Hex) {
  const { address } = person()
  await chain.test.setCode({ address, bytecode })
  return address
}

function held({ contracts }: Deployment.Deployment) {
  const args = [contracts.paymaster] as const
  return client.readContract({
    address: entryPoint08Address,
    abi: entryPoint08Abi,
    functionName: 'getDepositInfo',
    args,
  })
}

test('it says what it will do, sends nothing unasked, and costs no more than it said', async () => {
  const deployer = await chain.funded()
  const plan = await deploy(deployer, { yes: false })
  expect(plan).toEqual(refused(/Deploy Staking at 0x.*deposit up to 0.01 ETH.*Add --yes/s))
  expect(plan.text).not.toContain('Deploy EntryPoint')
  expect(await deploy(deployer, { 'dry-run': true })).toMatchObject({ code: 0 })
  expect([await client.getTransactionCount(deployer), existsSync(fileOf(deployer))]).toEqual([0, false])

  const head = Number(await client.getBlockNumber())
  vi.stubEnv('FAREBOX_RPC', `${provider.url}/v2/an-api-key-of-some-length`)
  const done = await deploy(deployer, { relay: 'wss://relay.test' })
  expect(done.code).toBe(0)
  expect(provider.methods).toContain('eth_sendRawTransaction')
  expect(done.text + readFileSync(fileOf(deployer), 'utf8')).not.toContain('api-key')
  expect(Deployment.schema.parse(read(deployer))).toMatchObject({
    version: 1,
    chainId: 84_532,
    rpc: chain.rpc,
    startBlock: head,
    relays: ['wss://relay.test'],
    contracts: { usdc: chain.usdc, entryPoint: entryPoint08Address },
  })
  const most = parseEther(/at most ([\d.]+) ETH/.exec(done.text)?.[1] ?? '')
  const fees = parseEther('0.99') - (await client.getBalance(deployer))
  expect([fees <= most, fees > most / 4n]).toEqual([true, true])
})

test('run again it sends nothing, stakes when asked, and finds its first block without its file', async () => {
  const deployer = await chain.funded()
  await deploy(deployer, { relay: 'wss://relay.test' })
  const [first, sent] = [read(deployer), await client.getTransactionCount(deployer)]
  expect((await deploy(deployer, { yes: false })).text).toContain('Everything is already on the chain')
  expect([read(deployer), await client.getTransactionCount(deployer)]).toEqual([first, sent])

  await deploy(deployer, { 'paymaster-stake': '0.1' })
  expect(await held(first)).toMatchObject({ stake: parseEther('0.1'), deposit: parseEther('0.01') })
  rmSync(fileOf(deployer))
  expect(await deploy(deployer, { treasury: person().address })).toEqual(refused('another treasury'))
  await deploy(deployer)
  expect(read(deployer)).toEqual({ ...first, relays: [], startBlock: first.startBlock + 1 })
})

test("a payment that a killed run left on its way isn't made twice, even if the RPC hides it", async () => {
  const deployer = await chain.funded()
  await deploy(deployer)
  const deployment = read(deployer)
  await chain.test.setAutomine(false)
  const { steps } = Blueprint.from({
    admin: deployer.address,
    treasury,
    sponsor: facilitator,
    usdc: chain.usdc,
    minimumStake: 10_000_000n,
    paymasterDeposit: parseEther('0.2'),
    paymasterStake: 0n,
  })
  const call = await steps.at(-1)?.due(client, await client.getBlockNumber())
  const nonce = await client.getTransactionCount(deployer)
  const fees = { gas: 200_000n, maxFeePerGas: 10n ** 11n, maxPriorityFeePerGas: 10n ** 10n }
  const serializedTransaction = await deployer.signTransaction({
    ...call,
    ...fees,
    nonce,
    chainId: chain.chainId,
  })
  await client.sendRawTransaction({ serializedTransaction })

  const nonces: unknown[] = []
  provider.refuses = (method, params) => {
    if (method === 'eth_sendRawTransaction') nonces.push(parseTransaction(params[0] as Hex).nonce)
    return method === 'eth_getTransactionCount' && params[1] === 'pending'
  }
  vi.stubEnv('FAREBOX_RPC', provider.url)
  const resumed = deploy(deployer, { 'paymaster-deposit': '0.2' })
  await vi.waitUntil(() => nonces.length > 0, { timeout: 30_000 })
  await chain.test.mine({ blocks: 1 })
  await chain.test.setAutomine(true)
  expect(await resumed).toMatchObject({ code: 0 })
  expect([new Set(nonces), (await held(deployment)).deposit]).toEqual([new Set([nonce]), parseEther('0.2')])
})

test('what a reorg undoes before it is confirmed is done again, and no server takes the file meanwhile', async () => {
  const deployer = await chain.funded()
  const id = await chain.test.snapshot()
  vi.stubEnv('FAREBOX_RPC', provider.url)
  const running = deploy(deployer, { confirmations: '1' })
  await vi.waitUntil(async () => (await client.getTransactionCount(deployer)) === 8, { timeout: 30_000 })
  const polls = provider.methods.length
  await vi.waitUntil(
    () => provider.methods.slice(polls).join().endsWith('eth_blockNumber,'.repeat(3).slice(0, -1)),
    { timeout: 30_000 },
  )
  expect(Deployment.schema.safeParse(read(deployer)).error?.message).toContain(
    'Run the same `farebox deploy` again',
  )

  await chain.test.revert({ id })
  await chain.test.mine({ blocks: 9 })
  await vi.waitUntil(async () => (await client.getTransactionCount(deployer)) === 8, { timeout: 30_000 })
  const mining = setInterval(() => chain.test.mine({ blocks: 1 }), 200)
  expect(await running.finally(() => clearInterval(mining))).toMatchObject({ code: 0 })
  expect((await held(Deployment.schema.parse(read(deployer)))).deposit).toBe(parseEther('0.01'))
})

test("it leaves another deployment's file, and any other file, alone", async () => {
  const [deployer, other] = [await chain.funded(), await chain.funded()]
  await deploy(deployer)
  const out = fileOf(deployer)
  const first = read(deployer)
  expect(await deploy(other, { out })).toEqual(refused('another deployment, with another paymentManager'))
  expect(await deploy(deployer, { facilitator: treasury })).toEqual(
    refused('another accountFactory, paymaster'),
  )
  expect(read(deployer)).toEqual(first)
  for (const [content, message] of [
    [{ ...first, chainId: 1 }, 'another deployment, with chain 1'],
    [{ ...first, version: 2 }, 'has version 2, and this Farebox reads 1'],
    [{ name: 'my-package' }, 'is in the way'],
  ]) {
    writeFileSync(out, JSON.stringify(content))
    expect([await deploy(deployer), read(deployer)]).toEqual([refused(message), content])
  }
})

test('a preset gives its USDC, and must be the chain that the RPC serves', async () => {
  const deployer = await chain.funded()
  const { usdc } = Presets.all.find(({ name }) => name === 'base-sepolia') as Presets.Preset
  expect(await deploy(deployer, { usdc: undefined, chain: 'base' })).toEqual(
    refused('serves chain 84532, but base is chain 8453'),
  )
  expect(await deploy(deployer, { usdc: undefined, chain: 'base-sepolia' })).toEqual(
    refused(`no USDC at ${usdc}`),
  )
})

test('an RPC that throttles is not taken for a faulty token', async () => {
  const throttled = await listen(async (request) => {
    const body = await request.text()
    const { id, method } = JSON.parse(body)
    if (method === 'eth_call')
      return Response.json({ id, error: { code: -32016, message: 'over rate limit' } })
    return fetch(chain.rpc, { method: 'POST', body, headers: { 'content-type': 'application/json' } })
  })
  vi.stubEnv('FAREBOX_RPC', `${throttled.url}/api-key`)
  const { text } = await deploy(await chain.funded()).finally(throttled.stop)
  expect(text).toMatch(/over rate limit.*Run the same command again/s)
  expect(text).not.toMatch(/decimals|api-key/)
})

test('whatever is wrong is refused before anything is spent or written', async () => {
  const deployer = await chain.funded()
  const development = person(DevKeys.key({ chainId: Deployment.localChainId }, 'deployer'))
  // They answer every call with 18, 6 and 0.
  const answers = ['12', '06', '00'].map((word) => contract(`0x60${word}5f5260205ff3`))
  const [eighteen, six, nought] = await Promise.all(answers)
  const mistyped = treasury.replace(/[a-f]/i, (digit) =>
    digit < 'a' ? digit.toLowerCase() : digit.toUpperCase(),
  )
  for (const [changes, message] of [
    [{ usdc: undefined }, 'Give the address of its USDC'],
    [{ usdc: eighteen }, 'not a token of 6 decimals'],
    [{ usdc: six }, "doesn't take EIP-3009"],
    [{ 'entry-point': nought }, 'not an ERC-4337 EntryPoint of version 0.8'],
    [{ 'entry-point': treasury }, 'has no EntryPoint'],
    [{ treasury: development.address }, 'Development keys are public'],
    [{ facilitator: development.address }, 'Development keys are public'],
    [{ facilitator: deployer.address }, 'a key of its own'],
    [{ treasury: zeroAddress }, 'would be lost'],
    [{ treasury: mistyped }, '--treasury: .*checksum'],
    [{ treasury: undefined }, '--treasury: it is needed'],
    [{ 'paymaster-deposit': '1' }, `Send 0.0\\d+ ETH to the deployer, ${deployer.address}`],
    [{ 'paymaster-deposit': '1e3' }, '--paymaster-deposit: expected an amount'],
    [{ rpc: `${provider.url}/v2/an-api-key-of-some-length` }, 'seems to hold an API key'],
    [{ rpc: `${provider.url}?key=1` }, 'seems to hold an API key'],
    [{ rpc: 'a word' }, '--rpc: expected an http'],
    [{ relay: 'ws://relay.test' }, '--relay: expected a wss'],
    [{ 'key-file': deployer.key }, /^--key-file names no file\. [^0]*$/],
  ] as const) {
    expect(await deploy(deployer, changes), JSON.stringify(changes)).toEqual(refused(message))
  }
  expect(await deploy(development)).toEqual(refused('Development keys are public'))

  const id = await chain.test.snapshot()
  // Returns 2^50 wei for each byte that it is asked about.
  await chain.test.setCode({ address: Fees.oracle, bytecode: '0x60043560321b5f5260205ff3' })
  expect(await deploy(deployer)).toEqual(refused(/Send \d\d\.\d+ ETH/))
  await chain.test.setCode({ address: Blueprint.create2, bytecode: '0x' })
  expect(await deploy(deployer)).toEqual(refused('no CREATE2 deployer'))
  await chain.test.revert({ id })
  expect([await client.getTransactionCount(deployer), existsSync(fileOf(deployer))]).toEqual([0, false])
})
