import { LRUCache } from 'lru-cache'
import { type Hex, isAddress } from 'viem'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import type { Chain } from '../../sdk/chain/Chain.ts'
import type * as AuditRecord from '../../sdk/protocol/AuditRecord.ts'
import * as AuditRequest from '../../sdk/protocol/AuditRequest.ts'
import * as Bip322 from '../../sdk/protocol/Bip322.ts'
import type { Crypto } from '../../sdk/protocol/Crypto.ts'
import type { NodeAuthority } from './node-authority.ts'

/** The addresses that a reader has shown to be theirs. EVM ones are in lowercase. */
type Reader = ReadonlySet<string>

/** Who signed the request for one of this node's audit URLs. An owner stands for its agent account too. */
export async function proveReader(
  { address, signedAt, signature }: AuditRequest.AuditRequest,
  urls: readonly string[],
  { crypto, chain }: { crypto: Crypto; chain: Chain | undefined },
): Promise<Reader | undefined> {
  for (const url of urls) {
    const message = AuditRequest.message(url, address, signedAt)
    if (Bip322.verify(crypto, address, message, signature)) return new Set([address])
    if (!chain || !isAddress(address, { strict: false })) continue
    const isSigned = await chain.client
      .verifyMessage({ address, message, signature: signature as Hex })
      .catch(() => false)
    if (isSigned)
      return new Set([address, await Budgets.accountOf(chain, address)].map((each) => each.toLowerCase()))
  }
  return undefined
}

/** The records that the reader paid for or delegated, each call after its grant. */
export async function* ownRecords(
  authority: NodeAuthority,
  reader: Reader,
): AsyncGenerator<AuditRecord.AuditRecord> {
  const grants = new LRUCache<string, { record: AuditRecord.Grant; isOwn: boolean; sent: boolean }>({
    max: 100_000,
  })
  const isPayer = (address: string | undefined): boolean => reader.has(address?.toLowerCase() ?? '')
  for await (const record of authority.records()) {
    if (record.type === 'grant') {
      const links = [record.delegation, ...record.subdelegations]
      const isOwn = links.some(({ principal }) => reader.has(principal.address))
      grants.set((record.subdelegations.at(-1) ?? record.delegation).id, { record, isOwn, sent: false })
    } else if (record.type === 'call') {
      const grant = grants.get(record.action.delegation_id)
      if (!grant || !(grant.isOwn || isPayer(record.payer) || isPayer(record.voucher?.signer))) continue
      if (!grant.sent) yield grant.record
      grant.sent = true
      yield record
    } else {
      const chain = record.delegationId ? await authority.delegations.find(record.delegationId) : undefined
      if (isPayer(record.payer) || chain?.links.some(({ principal }) => reader.has(principal))) yield record
    }
  }
}
