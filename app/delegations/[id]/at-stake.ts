import type { Money } from '../../../server/delegations/money.ts'

/** Whether any money can still be spent under a delegation. */
export function isAtStake({ keys, open }: Money): boolean {
  return open.length > 0 || keys.some(({ revoked, open }) => !revoked || open.length > 0)
}
