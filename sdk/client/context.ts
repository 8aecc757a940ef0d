import type { Chain, Signer } from '../chain/Chain.ts'
import type { Crypto } from '../protocol/Crypto.ts'
import type * as Voucher from '../protocol/Voucher.ts'
import type { Fetch } from './exchange.ts'
import type { Funder } from './funder.ts'
import type { Ledger } from './ledger.ts'
import type { Listings } from './listings.ts'
import type { Stamper } from './stamper.ts'
import type { Timing } from './timing.ts'

/** What the parts of one client share. */
export interface Context {
  /** Tells this client's sessions from those of others on the same journal. */
  id: string
  startedAt: number
  chain: Chain
  listing: Listings
  stamper: Stamper | undefined
  ledger: Ledger
  funder: Funder
  fetch: Fetch
  crypto: Crypto
  domain: Voucher.Domain
  signer: Signer
  sign(voucher: Voucher.Voucher): Voucher.Signed
  timing: Timing
  rates: boolean
  deposit: bigint | undefined
  maxSessions: number
}
