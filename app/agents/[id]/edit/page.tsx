import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { api } from '../../../_trpc/server.ts'
import { Builder } from '../../_builder/builder.tsx'
import { toForm } from '../../_builder/form.ts'
import { privatePage } from '../../private-page.tsx'

export const metadata: Metadata = { title: 'Edit agent' }

export default function EditAgentPage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  return privatePage(async () => {
    const { id, spec, modelId, budget } = await api.agents.get(await params)
    return (
      <Builder initial={{ ...toForm(spec), modelId }} editing={{ id, isGranted: budget !== undefined }} />
    )
  })
}
