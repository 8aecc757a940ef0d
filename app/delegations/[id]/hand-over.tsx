'use client'

import { useMutation } from '@tanstack/react-query'
import { Download } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useSite } from '../../_shell/site.tsx'
import { Button } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { Dialog } from '../../_ui/dialog.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { publish, type Report, register, relaysAt, serversOf } from '../delivery.ts'
import type { Grant } from '../grant.ts'
import { Problem } from '../problem.tsx'
import { relaysOf, useKeep } from '../queries.ts'
import { useRelays } from '../relays-field.tsx'
import { withReceipts } from '../shelf.ts'
import { downloadChain } from './downloads.ts'
import { ReceiptRows } from './receipts.tsx'

function PublishDialog(props: { grant: Grant; onClose(urls?: string[]): void }): ReactNode {
  const { grant, onClose } = props
  const { field, urls } = useRelays(relaysOf(useSite(), [grant]), 'Separate them with commas.')
  return (
    <Dialog
      title="Publish this delegation"
      description="Anyone can then look it up by its id or its addresses. Nodes and your agent do not need this."
      onClose={() => onClose()}
    >
      <Notice tone="warn">
        Both addresses and every scope, with each server's whole URL, become public and can't be taken back.
      </Notice>
      {field}
      <Button variant="primary" disabled={!urls?.length} onClick={() => onClose(urls)}>
        Publish
      </Button>
    </Dialog>
  )
}

export function HandOver({ grant, isOver }: { grant: Grant; isOver: boolean }): ReactNode {
  const [site, keep] = [useSite(), useKeep()]
  const [isAsking, setAsking] = useState(false)
  const { chain } = grant
  const report: Report = (receipts) => keep(grant, (before) => withReceipts(before, receipts))
  const registering = useMutation({ mutationFn: () => register(site, chain, report) })
  const publishing = useMutation({
    mutationFn: (urls: string[]) => publish(relaysAt(site, urls), chain, report),
  })
  return (
    <Card
      title="Hand it over"
      description={
        <>
          An agent with a budget under it needs no file. Any other takes one through{' '}
          <code className="whitespace-nowrap text-xs">farebox wrap --delegation</code>.
        </>
      }
    >
      <div className="flex flex-col gap-2">
        <Button onClick={() => downloadChain(chain)}>
          <Download /> Download
        </Button>
        {!isOver && serversOf(chain.leaf.scopes).length > 0 && (
          <Button busy={registering.isPending} onClick={() => registering.mutate()}>
            Register with its servers
          </Button>
        )}
        {!isOver && (
          <Button busy={publishing.isPending} onClick={() => setAsking(true)}>
            Publish to relays…
          </Button>
        )}
        <Problem error={registering.error ?? publishing.error} />
        <ul aria-label="Who has the delegation" aria-live="polite" className="-mb-2 divide-y empty:hidden">
          <ReceiptRows grant={grant} subject="delegation" />
        </ul>
      </div>
      {isAsking && (
        <PublishDialog
          grant={grant}
          onClose={(urls) => {
            setAsking(false)
            if (urls) publishing.mutate(urls)
          }}
        />
      )}
    </Card>
  )
}
