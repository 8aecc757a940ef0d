import { hashTypedData } from 'viem'
import { afterAll, expect, test } from 'vitest'
import { person } from '../../test/chain.ts'
import { startServer } from '../../test/server.ts'

const server = await startServer()
const { chain } = server
const { voucher, scope } = server.as()
afterAll(server.stop)

test('a voucher signed as described is redeemable, within the deposit and until its session closes', async () => {
  const buyer = await chain.buyer()
  const { id: sessionId, deposit } = await chain.session({ buyer, service: await chain.service() })
  const terms = { sessionId, cumulativeAmount: deposit }
  const { typedData, digest } = await voucher.describe(terms)
  expect(digest).toBe(hashTypedData(typedData))
  const signed = { ...terms, signature: await buyer.signTypedData(typedData) }
  expect(await voucher.verify(signed)).toMatchObject({ signer: buyer.address, redeemable: true })

  for (const bad of [
    await chain.voucher(person(), sessionId, 1n),
    await chain.voucher(buyer, sessionId, deposit + 1n),
    await chain.voucher(buyer, 99n, 1n),
  ]) {
    expect((await voucher.verify(bad)).redeemable).toBe(false)
  }
  await chain.settle(signed)
  expect(await voucher.verify(signed)).toMatchObject({ session: { status: 'settled' }, redeemable: false })
})

test('a granted scope covers its own tool and no other', async () => {
  const call = { server: 'https://example.com/mcp?a=%20', tool: '*' }
  const granted = await scope.grant({ ...call, maxInvocations: 5 })
  expect((await scope.parse({ scope: ` ${granted}\n` })).canonical).toBe(granted)
  expect(await scope.covering({ ...call, scopes: [granted] })).toEqual([granted])
  expect(await scope.covering({ ...call, tool: 'echo', scopes: [granted] })).toEqual([])
  expect(await scope.admits({ granted: 'mcp:invoke', exercised: granted })).toBe(true)
  expect(await scope.admits({ granted, exercised: 'mcp:invoke' })).toBe(false)
})

test("a malformed scope is the caller's mistake, with the reason", async () => {
  await expect(scope.parse({ scope: 'mcp:invoke(tool=a,tool=b)' })).rejects.toMatchObject({
    code: 'BAD_REQUEST',
    message: expect.stringContaining('tool appears twice'),
  })
})
