'use client'

import { ScrollText } from 'lucide-react'
import dynamic from 'next/dynamic'
import Link from 'next/link'
import { useRouter } from 'next/navigation'
import { type ReactNode, useState } from 'react'
import { useSite } from '../_shell/site.tsx'
import { Button } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Empty } from '../_ui/empty.tsx'
import { SelectField, TextField } from '../_ui/field.tsx'
import { plural } from '../_ui/figures.ts'
import { shorten } from '../_ui/hash.tsx'
import { Loaded, ShowMore, Skeleton } from '../_ui/loaded.tsx'
import { FileDrop } from '../delegations/file-drop.tsx'
import { titleOf } from '../delegations/grant.ts'
import { useGrants } from '../delegations/listing.ts'
import { Problem } from '../delegations/problem.tsx'
import { useRelays } from '../delegations/relays-field.tsx'
import { Findings } from './findings.tsx'
import type { Job } from './job.worker.ts'
import { Timeline } from './timeline.tsx'
import { useVerifying } from './verifying.ts'

const FromNodes = dynamic(async () => (await import('./from-nodes.tsx')).FromNodes, {
  ssr: false,
  loading: Skeleton,
})

interface Props {
  onJob(job: Job): void
}

function UnderGrant({ asked, onJob }: Props & { asked: string | undefined }): ReactNode {
  const query = useGrants()
  const router = useRouter()
  const id = asked ?? query.data?.[0]?.id
  return (
    <Card title="Calls under a grant" description="From the nodes that served them.">
      <div className="flex flex-col gap-3">
        <Loaded query={query}>
          {(grants) =>
            id === undefined ? (
              <p className="text-muted">
                You have no delegation here.{' '}
                <Link href="/delegations" className="link">
                  Compose or import one
                </Link>
                .
              </p>
            ) : (
              <SelectField
                label="Delegation"
                value={id}
                onChange={({ target }) => router.replace(`?grant=${target.value}`, { scroll: false })}
              >
                {!grants.some((grant) => grant.id === id) && <option value={id}>{shorten(id)}</option>}
                {grants.map((grant) => (
                  <option key={grant.id} value={grant.id}>
                    {titleOf(grant)} · {shorten(grant.id)}
                  </option>
                ))}
              </SelectField>
            )
          }
        </Loaded>
        <ShowMore query={query} />
        {id && <FromNodes id={id} onJob={onJob} />}
      </div>
    </Card>
  )
}

function FromFile({ onJob }: Props): ReactNode {
  const site = useSite()
  const relays = useRelays(site.deployment.relays, 'Asked whether its delegations are revoked.')
  const [esplora, setEsplora] = useState('')

  function verify(files: File[]): void {
    onJob({
      title: files.length > 1 ? plural(files.length, 'file') : (files[0]?.name ?? ''),
      files,
      relays: relays.urls ?? [],
      esplora: esplora.trim(),
    })
  }

  return (
    <Card title="Verify a file" description="It is checked in this browser. Only its ids are looked up.">
      <div className="flex flex-col gap-3">
        <FileDrop
          title="Drop or choose files"
          hint='A log from "farebox audit", a delegation, or one with its action'
          onFiles={verify}
        />
        <details>
          <summary className="text-[13px] text-muted">Relays and block headers</summary>
          <div className="mt-3 flex flex-col gap-4">
            {relays.field}
            <TextField
              type="url"
              label="Esplora API"
              hint="Optional. Trusted for Bitcoin's block headers, without which no anchor is verified."
              placeholder="https://esplora.example/api"
              value={esplora}
              onChange={(event) => setEsplora(event.target.value)}
            />
          </div>
        </details>
      </div>
    </Card>
  )
}

export function Auditor({ grant }: { grant: string | undefined }): ReactNode {
  const { start, stop, title, progress, trail, error } = useVerifying()
  return (
    <>
      <div className="grid grid-cols-1 gap-4 lg:grid-cols-2">
        <UnderGrant asked={grant} onJob={start} />
        <FromFile onJob={start} />
      </div>
      <Problem error={error} />
      {trail && <Findings trail={trail} />}
      <Card
        title="Timeline"
        description={
          progress === undefined ? title : `Verifying ${title}: ${plural(progress, 'record')} so far`
        }
        action={
          progress !== undefined && (
            <Button small onClick={stop}>
              Stop
            </Button>
          )
        }
        flush
      >
        {progress !== undefined ? (
          <Skeleton />
        ) : trail?.events.length ? (
          <Timeline trail={trail} />
        ) : (
          <Empty icon={ScrollText} title="Nothing to show yet">
            Fetch a grant's calls or drop a file. Each call then shows its action, its voucher and its
            settlement.
          </Empty>
        )}
      </Card>
    </>
  )
}
