import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { type SearchParams, toQuery } from '../_ui/pager.tsx'
import { Screen } from '../_ui/screen.tsx'
import { readId } from '../delegations/id.ts'
import { Auditor } from './auditor.tsx'

export const metadata: Metadata = { title: 'Audit' }

export default async function AuditPage(props: { searchParams: Promise<SearchParams> }): Promise<ReactNode> {
  const grant = readId(toQuery(await props.searchParams).get('grant') ?? '')
  return (
    <Screen
      title="Audit"
      description="What an agent did under a grant: each call with its signed action, its voucher and its settlement."
    >
      <Auditor grant={grant} />
    </Screen>
  )
}
