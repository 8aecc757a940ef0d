import type { Metadata } from 'next'
import { notFound } from 'next/navigation'
import type { ReactNode } from 'react'
import * as Envelope from '../../../sdk/protocol/Envelope.ts'
import { GrantPage } from './grant-page.tsx'

export const metadata: Metadata = { title: 'Delegation' }

export default async function DelegationPage(props: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  // The chain spells the same id with 0x.
  const id = Envelope.hash.safeParse((await props.params).id.toLowerCase().replace(/^0x/, '')).data
  return id ? <GrantPage id={id} /> : notFound()
}
