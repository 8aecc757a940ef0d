import { bytesToHex, getAddress, maxUint256 } from 'viem'
import * as z from 'zod'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Crypto from '../../sdk/protocol/Crypto.ts'
import * as Voucher from '../../sdk/protocol/Voucher.ts'
import { publicProcedure, router } from '../trpc.ts'

const uint256 = z.bigint().nonnegative().max(maxUint256)
const voucher = z.object({ sessionId: uint256, cumulativeAmount: uint256 })
const signed = voucher.extend({
  signature: z.templateLiteral(['0x', z.string().regex(/^(?:[0-9a-fA-F]{2}){1,8192}$/)]),
})

export const voucherRouter = router({
  /** What a wallet signs for a voucher on this marketplace's chain. */
  describe: publicProcedure.input(voucher).query(({ ctx, input }) => {
    const domain = Voucher.domainOf(ctx.env.deployment)
    return {
      typedData: Voucher.typedData(domain, input),
      digest: bytesToHex(Voucher.scheme(domain, Crypto.portable).digest(input)),
    }
  }),
  /** Who signed a voucher, if a plain key did, and whether the contract would redeem it now. */
  verify: publicProcedure.input(signed).query(async ({ ctx: { env, chain }, input }) => {
    const signer = Voucher.scheme(Voucher.domainOf(env.deployment), Crypto.portable).recover(input)
    const session = await Sessions.get(chain, input.sessionId)
    const isPayable = session?.status === 'open' && input.cumulativeAmount <= session.deposit
    return {
      signer: signer && getAddress(signer),
      session,
      redeemable: isPayable && (await Sessions.acceptsVoucher(chain, input)),
    }
  }),
})
