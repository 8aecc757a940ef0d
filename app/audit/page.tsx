import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { Screen } from '../_ui/screen.tsx'
import { Auditor } from './auditor.tsx'

export const metadata: Metadata = { title: 'Audit' }

export default function AuditPage(): ReactNode {
  return (
    <Screen
      title="Audit"
      description="What an agent did under a grant: each call with its signed action, its voucher and its settlement."
    >
      <Auditor />
    </Screen>
  )
}
