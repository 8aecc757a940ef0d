import type { Address, Hex } from 'viem'

export type Status = 'open' | 'settled' | 'reclaimed'

/** A session as the chain has it. Only `status` and `spent` change after it opens. */
export interface Session {
  id: bigint
  status: Status
  /** Who deposited and is refunded: an EOA or a smart account. */
  client: Address
  /** The key whose vouchers the contract always accepts. */
  signer: Address
  /** The operator's cold owner, who is paid. Its hot key settles. */
  operator: Address
  serviceId: bigint
  asset: Address
  price: bigint
  deposit: bigint
  /** What was settled; 0 while the session is open. */
  spent: bigint
  protocolFeeBps: number
  delegatorShareBps: number
  /** The delegation whose actions every call must carry, as on chain: `0x` and 64 hex digits. */
  delegationId: Hex | undefined
  /** Unix seconds. From then on, anyone may send the whole deposit back to the client. */
  expiresAt: number
}
