import type { Metadata } from 'next'
import { notFound } from 'next/navigation'
import type { ReactNode } from 'react'
import { readId } from '../id.ts'
import { GrantPage } from './grant-page.tsx'

export const metadata: Metadata = { title: 'Delegation' }

export default async function DelegationPage(props: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const id = readId((await props.params).id)
  return id ? <GrantPage id={id} /> : notFound()
}
