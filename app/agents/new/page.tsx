import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { spec } from '../../../server/agents/spec.ts'
import { templates } from '../../../server/agents/templates.ts'
import { api } from '../../_trpc/server.ts'
import { Builder } from '../_builder/builder.tsx'
import { blankForm, toForm } from '../_builder/form.ts'
import { privatePage } from '../private-page.tsx'

export const metadata: Metadata = { title: 'New agent' }

export default function NewAgentPage({
  searchParams,
}: {
  searchParams: Promise<{ template?: string }>
}): Promise<ReactNode> {
  return privatePage(async () => {
    const [{ template = '' }, models] = await Promise.all([searchParams, api.models.list()])
    const draft = templates[template]?.draft
    const initial = draft ? toForm(spec.parse(draft)) : blankForm(models.length > 0 ? 'model' : 'steps')
    return <Builder key={template} initial={initial} />
  })
}
