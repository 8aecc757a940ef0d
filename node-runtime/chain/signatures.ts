import { LRUCache } from 'lru-cache'
import { type Address, type Hex, verifyTypedData } from 'viem'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import type { Chain } from '../../sdk/chain/Chain.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import { codes, RpcError, paymentReasons as reasons } from '../../sdk/protocol/RpcError.ts'
import type { Session } from '../../sdk/protocol/Session.ts'
import * as Voucher from '../../sdk/protocol/Voucher.ts'
import { Allowance } from '../allowance.ts'
import type { Recovery } from './recovery.ts'

type Refusal = (typeof reasons)['invalidSignature' | 'wrongSigner' | 'chainUnreachable']

/** `pinned` can never be taken back. `revocable` rests on the client's ERC-1271. */
export type Verdict = 'pinned' | 'revocable' | Refusal

const wholeBytes = /^0x(?:[0-9a-fA-F]{2})+$/

/** Judges signatures as the contract will, asking the chain only about contract wallets. */
export class Signatures {
  readonly #chain: Chain
  readonly #domain: Voucher.Domain
  readonly #recovery: Recovery
  /** Short-lived, as an EOA can gain code through EIP-7702. */
  readonly #hasCode = new LRUCache<Address, Promise<boolean>>({ max: 10_000, ttl: 5000 })
  /** Signatures that cost an RPC and turned out bad, by session. */
  readonly #wastedReads = new Allowance(120, 60_000)

  constructor(chain: Chain, domain: Voucher.Domain, recovery: Recovery) {
    this.#chain = chain
    this.#domain = domain
    this.#recovery = recovery
  }

  async judgeVoucher(session: Session, voucher: Voucher.Signed): Promise<Verdict> {
    const signer = await this.#recovery.recover(voucher)
    if (signer === session.signer.toLowerCase()) return 'pinned'
    if (!wholeBytes.test(voucher.signature)) return reasons.invalidSignature
    return this.#askWallet(session, voucher, signer ? reasons.wrongSigner : reasons.invalidSignature)
  }

  /** Whether the session's signer, its client, or that account's owner signed a request to close it. */
  async isCloseRequest(session: Session, signature: Hex): Promise<boolean> {
    if (!wholeBytes.test(signature)) return false
    const request = { ...Voucher.closeRequest(this.#domain, session.id), signature }
    for (const address of [session.signer, session.client]) {
      if (await verifyTypedData({ ...request, address }).catch(() => false)) return true
    }
    if (!(await this.#isContract(session.client)) || !this.#wastedReads.take(`close:${session.id}`))
      return false
    const owner = await Budgets.ownerOf(this.#chain, session.client)
    const isSigned = await this.#chain.client.verifyTypedData({
      ...request,
      address: owner ?? session.client,
    })
    if (isSigned) this.#wastedReads.giveBack(`close:${session.id}`)
    return isSigned
  }

  async #askWallet(session: Session, voucher: Voucher.Signed, refusal: Refusal): Promise<Verdict> {
    // Sessions with a pinned signer of their own hardly need their wallets, so they share one allowance.
    const key = session.signer === session.client ? `${session.id}` : 'pinned'
    try {
      if (!(await this.#isContract(session.client))) return refusal
      if (this.#wastedReads.take(key)) {
        const isAccepted = await Sessions.acceptsVoucher(this.#chain, voucher)
        if (!isAccepted) return refusal
        this.#wastedReads.giveBack(key)
        return 'revocable'
      }
    } catch {
      return reasons.chainUnreachable
    }
    throw new RpcError(codes.busy, 'too many bad signatures were sent for this session; wait a minute')
  }

  #isContract(address: Address): Promise<boolean> {
    const cached = this.#hasCode.get(address)
    if (cached) return cached
    const reading = this.#chain.client.getCode({ address }).then(Boolean)
    this.#hasCode.set(address, reading)
    reading.catch(() => this.#hasCode.delete(address))
    return reading
  }
}
