import simple7702 from '@account-abstraction/contracts/artifacts/Simple7702Account.json' with { type: 'json' }
import fc from 'fast-check'
import {
  type Address,
  bytesToHex,
  createWalletClient,
  custom,
  encodeDeployData,
  encodeFunctionData,
  getAddress,
  type Hex,
  hashTypedData,
  hexToBytes,
  http,
  maxUint256,
} from 'viem'
import { afterAll, describe, expect, it } from 'vitest'
import { type Person, person, startChain } from '../../test/chain.ts'
import * as Crypto from '../protocol/Crypto.ts'
import * as Voucher from '../protocol/Voucher.ts'
import * as Accounts from './Accounts.ts'
import * as Budgets from './Budgets.ts'
import * as Chain from './Chain.ts'
import { bytecode } from './generated/bytecode/LocalUSDC.ts'
import { abi as usdcAbi } from './generated/LocalUSDC.ts'
import { abi as managerAbi } from './generated/PaymentManager.ts'
import { abi as registryAbi } from './generated/ServiceRegistry.ts'
import * as Reverts from './Reverts.ts'
import * as Services from './Services.ts'
import * as Sessions from './Sessions.ts'
import * as Token from './Token.ts'

const t = await startChain()
const service = await t.service()
const vouchers = Voucher.scheme(t.domain, Crypto.portable)
afterAll(t.stop)

const order = (terms: Partial<Sessions.Terms> = {}) =>
  Sessions.order(t, { serviceId: service.id, deposit: 100_000n, maxPrice: 1000n, ...terms })
const walletOf = (account: Person) => createWalletClient({ account, transport: http(t.deployment.rpc) })

async function create(data: Hex): Promise<Address> {
  const hash = await walletOf(t.deployer).sendTransaction({ data, chain: null })
  return getAddress((await t.client.waitForTransactionReceipt({ hash })).contractAddress as Address)
}

describe('TypeScript and Solidity', () => {
  it('compute the same voucher digests', async () => {
    const word = fc.oneof(
      fc.bigInt(0n, maxUint256),
      fc.bigInt(0n, 1n << 65n),
      fc.constantFrom(0n, maxUint256),
    )
    const property = fc.asyncProperty(word, word, async (sessionId, cumulativeAmount) => {
      const digest = await t.client.readContract({
        address: t.domain.paymentManager,
        abi: managerAbi,
        functionName: 'voucherDigest',
        args: [sessionId, cumulativeAmount],
      })
      expect(bytesToHex(vouchers.digest({ sessionId, cumulativeAmount }))).toBe(digest)
      expect(hashTypedData(Voucher.typedData(t.domain, { sessionId, cumulativeAmount }))).toBe(digest)
    })
    await fc.assert(property, { seed: 15, numRuns: 200 })
  })

  it('accept the same signatures', async () => {
    const buyer = await t.buyer()
    const { id: sessionId } = await t.session({ buyer, service })
    const damage = fc.option(fc.tuple(fc.oneof(fc.nat(64), fc.constant(64)), fc.nat(255)), { freq: 3 })
    const verdicts = new Set<boolean>()
    const property = fc.asyncProperty(fc.bigInt(1n, 100_000n), damage, async (cumulativeAmount, change) => {
      const bytes = hexToBytes(
        vouchers.sign({ sessionId, cumulativeAmount }, hexToBytes(buyer.key)).signature,
      )
      if (change) bytes[change[0]] = change[1]
      const voucher = { sessionId, cumulativeAmount, signature: bytesToHex(bytes) }
      const accepted = await Sessions.acceptsVoucher(t, voucher)
      expect(vouchers.recover(voucher) === buyer.address.toLowerCase()).toBe(accepted)
      verdicts.add(accepted)
    })
    await fc.assert(property, { seed: 5, numRuns: 100 })
    expect(verdicts.size).toBe(2)
  })
})

describe('an order', () => {
  it('opens one session, which is found from its stored form', async () => {
    const [buyer, placed] = [await t.buyer(), await order({ delegationId: `0x${'ab'.repeat(32)}` })]
    const stored = Sessions.orderSchema.parse(JSON.parse(JSON.stringify(Sessions.orderSchema.encode(placed))))
    expect(await Sessions.find(t, buyer.address, stored)).toBe('pending')
    const session = await Sessions.open(t, walletOf(buyer), placed)

    expect(session).toMatchObject({ client: buyer.address, price: 1000n, delegationId: placed.delegationId })
    expect(await Sessions.find(t, buyer.address, stored)).toEqual(session)
    expect(await Sessions.open(t, buyer, stored)).toEqual(session)
    expect(await Token.balance(t, buyer.address)).toBe(1_000_000_000n - 100_000n)
  })

  it('can be one of many that leave a wallet at once', async () => {
    const buyer = await t.buyer()
    const opened = await Promise.all([1, 2, 3, 4].map(async () => Sessions.open(t, buyer, await order())))
    expect(new Set(opened.map(({ id }) => id)).size).toBe(4)
  })

  it('is refused in plain words', async () => {
    const refusal = Sessions.open(t, await t.buyer(), await order({ maxPrice: 999n }))
    await expect(refusal).rejects.toThrow(
      new Reverts.RevertError('The price is $0.001 a call, above the limit of $0.000999.'),
    )
  })
})

describe('a payer', () => {
  async function delegated(address: Address): Promise<Person> {
    const buyer = await t.buyer()
    const authorization = await walletOf(buyer).signAuthorization({ address })
    const request = { to: t.deployer.address, authorizationList: [authorization], chain: null }
    await t.client.waitForTransactionReceipt({ hash: await walletOf(t.deployer).sendTransaction(request) })
    expect(await t.client.getCode(buyer)).toMatch(/^0xef0100/)
    return buyer
  }

  async function expectSettles(signer: Person, sessionId: bigint) {
    const { logs } = await t.settle(await t.voucher(signer, sessionId, 20_000n))
    expect(Sessions.settlements(t, logs)).toEqual([
      {
        sessionId,
        amount: 20_000n,
        protocolFee: 1000n,
        delegatorShare: 0n,
        operatorShare: 19_000n,
        refund: 80_000n,
      },
    ])
  }

  it('with EIP-7702 code opens gaslessly and pays', async () => {
    const buyer = await delegated(await create(simple7702.bytecode as Hex))
    await expectSettles(buyer, (await t.session({ buyer, service })).id)
  })

  it('whose EIP-7702 code has no ERC-1271 is told so, and pays on its own gas', async () => {
    const buyer = await delegated(t.deployment.contracts.reputation)
    await expect(t.session({ buyer, service })).rejects.toThrow('must support ERC-1271, or pay its own gas')
    await expectSettles(buyer, (await Sessions.open(t, buyer, await order())).id)
  })

  it('whose EIP-7702 code has no ERC-1271 funds a budget with transactions', async () => {
    const [owner, key] = [await delegated(t.deployment.contracts.reputation), person().address]
    await expect(t.budget({ owner })).rejects.toSatisfy(Reverts.isRefusedSignature)
    await Accounts.fundAndGrant(t, owner, 5000n, { key, limits: { budget: 5000n } })
    const account = await Budgets.accountOf(t, owner.address)
    expect(await Budgets.get(t, account, key)).toMatchObject({ free: 5000n, balance: 5000n })
  })

  it('that is a session key signs directly and through its account', async () => {
    const { account, key } = await t.budget()
    await t.test.setBalance({ address: key.address, value: 10n ** 18n })
    await Chain.send(t, key, await Accounts.openCall(t, account, await order({ signer: key.address })))
    const voucher = await t.voucher(key, await Sessions.count(t), 1000n)
    expect(await Sessions.acceptsVoucher(t, voucher)).toBe(true)
    expect(await Sessions.acceptsVoucher(t, Accounts.wrapVoucher(voucher))).toBe(true)
    const forged = await t.voucher(person(), voucher.sessionId, 1000n)
    expect(await Sessions.acceptsVoucher(t, Accounts.wrapVoucher(forged))).toBe(false)
  })

  it("signs under the token's own EIP-712 name", async () => {
    const asset = await create(
      encodeDeployData({ abi: usdcAbi, bytecode, args: ['USDC', t.deployer.address] }),
    )
    const data = encodeFunctionData({
      abi: registryAbi,
      functionName: 'setAssetAllowed',
      args: [asset, true],
    })
    await Chain.send(t, t.deployer, { to: t.deployment.contracts.serviceRegistry, data })
    const buyer = await t.buyer()
    await Chain.send(t, buyer, { ...Token.mintCall(t, buyer.address, 100_000n), to: asset })

    const both = await t.service({ acceptedAssets: [t.deployment.contracts.usdc, asset] })
    expect(await t.session({ buyer, service: both, asset })).toMatchObject({ asset })
    expect(await t.session({ buyer, service: both })).toMatchObject({ asset: t.deployment.contracts.usdc })
  })
})

it('tells a missing session or service from a chain that is unreachable', async () => {
  expect([await Sessions.get(t, maxUint256), await Services.get(t, maxUint256)]).toEqual([
    undefined,
    undefined,
  ])
  const down = custom({ request: () => Promise.reject(new Error('connection refused')) }, { retryCount: 0 })
  const error = await Sessions.get(Chain.connect(t.deployment, down), 1n).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(Error)
  expect(Reverts.find(error)).toBeUndefined()
})
