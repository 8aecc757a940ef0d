import { LRUCache } from 'lru-cache'
import type * as z from 'zod'
import type * as Action from './Action.ts'
import type * as AuditRecord from './AuditRecord.ts'
import type { Crypto } from './Crypto.ts'
import type { DelegationChain } from './DelegationChain.ts'
import * as McpScope from './McpScope.ts'
import { Refusal } from './Refusal.ts'
import type { Scope } from './Scope.ts'
import * as Voucher from './Voucher.ts'

type Call = z.output<typeof AuditRecord.call>

/** A replay is looked for among this many calls before it. */
const remembered = 50_000

/** What a log's records must bear out beside their actions: vouchers, first use and `max_invocations`. */
export class AuditTally {
  readonly #crypto: Crypto
  readonly #schemes = new LRUCache<string, Voucher.Scheme>({ max: 100 })
  readonly #actions = new LRUCache<string, true>({ max: remembered })
  readonly #vouchers = new LRUCache<string, string>({ max: remembered })
  readonly #counts = new LRUCache<string, number>({ max: remembered })

  constructor(crypto: Crypto) {
    this.#crypto = crypto
  }

  assertSigned(voucher: NonNullable<Call['voucher']>, signer: string): void {
    const domain = `${voucher.chainId}:${voucher.paymentManager}`
    let scheme = this.#schemes.get(domain)
    if (!scheme) {
      const paymentManager = voucher.paymentManager.toLowerCase() as `0x${string}`
      scheme = Voucher.scheme({ chainId: voucher.chainId, paymentManager }, this.#crypto)
      this.#schemes.set(domain, scheme)
    }
    if (scheme.recover(voucher) !== signer.toLowerCase()) {
      throw new Refusal('bad voucher', `${signer} did not sign this voucher of session ${voucher.sessionId}.`)
    }
  }

  /** Takes in a call that was served. Each server counts by itself, as each node does. */
  count({ server, voucher }: Call, action: Action.Action, chain: DelegationChain, exercised: Scope): void {
    if (this.#actions.has(action.id))
      throw new Refusal('already used', `Action ${action.id} was served twice.`)
    this.#actions.set(action.id, true)
    if (voucher) {
      const paidFor = this.#vouchers.get(voucher.signature)
      // A retry, answered with the stored response.
      if (paidFor === action.content.hash) return
      if (paidFor)
        throw new Refusal('bad voucher', `One voucher of session ${voucher.sessionId} paid for two calls.`)
      this.#vouchers.set(voucher.signature, action.content.hash)
    }
    const countOf = ({ key }: McpScope.Allowance): number => this.#counts.get(`${key} ${server}`) ?? 0
    const charged = McpScope.choose(McpScope.allowances(chain, exercised), countOf)
    if (!charged) throw new Refusal('E_SCOPE_DENIED', 'More calls were served than max_invocations allows.')
    for (const each of charged) this.#counts.set(`${each.key} ${server}`, countOf(each) + 1)
  }
}
