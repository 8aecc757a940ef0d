import type { Metadata } from 'next'
import { notFound } from 'next/navigation'
import type { ReactNode } from 'react'
import { type SearchParams, toQuery } from '../../_ui/pager.tsx'
import { Screen } from '../../_ui/screen.tsx'
import { readId } from '../id.ts'
import { Composer, type Prefill } from './composer.tsx'
import { SubComposer } from './sub-composer.tsx'

export const metadata: Metadata = { title: 'New delegation' }

export default async function NewDelegationPage(props: {
  searchParams: Promise<SearchParams>
}): Promise<ReactNode> {
  const params = await props.searchParams
  const query = Object.fromEntries(toQuery(params))
  const { agent, name, key, budget, dailyCap, topPrice } = query
  const parent = query.parent === undefined ? undefined : (readId(query.parent) ?? notFound())
  const ids = new Set([params.service ?? []].flat().filter((id) => /^[1-9]\d{0,17}$/.test(id)))
  const prefill: Prefill = {
    ...{ agent, name, key, budget, dailyCap, topPrice },
    services: [...ids].slice(0, 64).map(BigInt),
    back: /^(?:\/[\w-]+)+$/.exec(query.return ?? '')?.[0],
  }
  return (
    <Screen
      title={parent ? 'Sub-delegate' : 'New delegation'}
      description="Say what an agent may call, for how long, and what it may spend. Servers check it on every call."
    >
      {parent ? <SubComposer parentId={parent} prefill={prefill} /> : <Composer prefill={prefill} />}
    </Screen>
  )
}
