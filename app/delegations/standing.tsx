import type { ReactNode } from 'react'
import * as Revocation from '../../sdk/protocol/Revocation.ts'
import type { Lookup } from '../../sdk/relays/lookup.ts'
import { Badge } from '../_ui/badge.tsx'
import type { Grant } from './grant.ts'

/** A revocation stops nothing until someone who checks delegations has it. */
export function isDelivered({ chain, receipts }: Grant, lookup: Lookup | undefined): boolean {
  return (
    receipts.some(({ subject, confirmed }) => subject === 'revocation' && confirmed) ||
    !!lookup?.revocations.some((revocation) => Revocation.concerns(chain, revocation))
  )
}

/** `lookup` is undefined while the relays are being asked. Their silence is never shown as "active". */
export function Standing({ grant, lookup }: { grant: Grant; lookup: Lookup | undefined }): ReactNode {
  const { issuedAt, expiresAt } = grant.chain.leaf
  if (grant.revocation && isDelivered(grant, lookup)) return <Badge tone="bad">Revoked</Badge>
  if (Date.now() >= expiresAt) return <Badge>Expired</Badge>
  if (!lookup) return <Badge>Checking…</Badge>
  if (grant.revocation) return <Badge tone="warn">Revocation undelivered</Badge>
  if (!lookup.complete) return <Badge tone="warn">Unchecked</Badge>
  if (Date.now() < issuedAt) return <Badge>Not started</Badge>
  return <Badge tone="good">Active</Badge>
}
