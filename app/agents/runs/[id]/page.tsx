import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { api } from '../../../_trpc/server.ts'
import { privatePage } from '../../private-page.tsx'
import { LiveRun } from './live-run.tsx'

export const metadata: Metadata = { title: 'Run' }

export default function RunPage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  return privatePage(async () => {
    const { id } = await params
    return <LiveRun key={id} id={id} heading={await api.runs.get({ id })} />
  })
}
