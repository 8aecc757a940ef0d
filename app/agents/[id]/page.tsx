import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { api, requestContext } from '../../_trpc/server.ts'
import { privatePage } from '../private-page.tsx'
import { Overview } from './overview.tsx'

export const metadata: Metadata = { title: 'Agent' }

export default function AgentPage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  return privatePage(async () => (
    <Overview initial={await api.agents.get(await params)} origin={(await requestContext()).env.origin} />
  ))
}
