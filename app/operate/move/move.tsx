'use client'

import { useMutation, useQuery } from '@tanstack/react-query'
import { Download } from 'lucide-react'
import { type ReactNode, useRef, useState } from 'react'
import type { Hex } from 'viem'
import type { OwnConfig } from '../../../server/hosting/host/own-config.ts'
import { useSite } from '../../_shell/site.tsx'
import { rpc, useTRPC } from '../../_trpc/browser.tsx'
import { Button, ButtonLink } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { Facts } from '../../_ui/facts.tsx'
import { TextField } from '../../_ui/field.tsx'
import { Loaded } from '../../_ui/loaded.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { usePlans } from '../../_wallet/transaction.tsx'
import { gasFor } from '../costs.ts'
import { SellerCommand } from '../own-machine.tsx'

function urlProblem(text: string, allowsHttp: boolean): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url?.protocol !== 'https:' && !(allowsHttp && url?.protocol === 'http:'))
    return 'Enter a whole https:// URL.'
  if (/[?#@]/.test(text) || /\/mcp\/*$/.test(text))
    return "Enter only the node's address, with no /mcp, query or password."
}

function Stages({ own }: { own: OwnConfig }): ReactNode {
  const [{ deployment, allowsLoopback }, transact] = [useSite(), usePlans(() => import('./plan.tsx'))]
  const hotKey = useRef<Hex>(undefined)
  const [isSaved, setSaved] = useState(false)
  const [text, setText] = useState(allowsLoopback ? 'http://127.0.0.1:8600' : '')
  const problem = urlProblem(text.trim(), allowsLoopback)
  const moving = useMutation({
    async mutationFn(key: Hex) {
      const [node, gas] = await Promise.all([rpc.hosting.node.query(), gasFor(undefined)])
      const url = new URL(text.trim()).href.replace(/\/+$/, '')
      return transact(({ movePlan }) => movePlan(node?.services ?? [], url, key, gas))
    },
  })
  const isMoved = moving.data === 'done'

  async function save(): Promise<void> {
    const { downloadFiles } = await import('./files.ts')
    const { protocol, port } = new URL(text.trim())
    const listens = protocol === 'http:' && port ? { port: Number(port) } : {}
    hotKey.current = downloadFiles({ ...own.config, ...listens }, deployment, hotKey.current)
    setSaved(true)
  }

  return (
    <div className="grid max-w-3xl grid-cols-1 gap-4">
      <Card
        title="1. Take the files"
        description="A config for your services, and a new hot key that is made in this browser and sent nowhere."
      >
        <div className="flex flex-col items-start gap-4 *:first:w-full">
          <TextField
            label="Your node's public URL"
            placeholder="https://node.example.com"
            hint="Buyers need HTTPS, so put a reverse proxy in front of the node's port, 8546."
            value={text}
            error={text ? problem : undefined}
            disabled={isMoved}
            onChange={({ target }) => {
              setText(target.value)
              setSaved(false)
            }}
          />
          <Button variant={isSaved ? 'secondary' : 'primary'} disabled={problem !== undefined} onClick={save}>
            <Download /> Download farebox-node.zip
          </Button>
        </div>
      </Card>
      <Card
        title="2. Hand over"
        description="The hosted node settles and stops. Then your wallet changes the hot key and the listings."
      >
        <div className="flex flex-col gap-4">
          {moving.error && <Notice tone="bad">{moving.error.message}</Notice>}
          {isMoved ? (
            <Notice tone="good">Your listings lead to your own node.</Notice>
          ) : (
            <Button
              variant="primary"
              className="self-start"
              disabled={!isSaved}
              busy={moving.isPending}
              onClick={() => hotKey.current && moving.mutate(hotKey.current)}
            >
              Review the move
            </Button>
          )}
        </div>
      </Card>
      <Card title="3. Start your node" description="It starts only once its key is your hot key.">
        <div className="flex flex-col gap-4">
          {own.variables.length > 0 && (
            <>
              <p className="text-muted">
                The marketplace never hands a secret back, so set these variables first.
              </p>
              <Facts facts={Object.fromEntries(own.variables.map(({ name, holds }) => [name, holds]))} />
            </>
          )}
          <SellerCommand>{'unzip farebox-node.zip\nfarebox node --config farebox-node.json'}</SellerCommand>
          <ButtonLink href="/operate" className="self-start">
            Back to your dashboard
          </ButtonLink>
        </div>
      </Card>
    </div>
  )
}

export function Move(): ReactNode {
  // Read once, since the move ends by deleting what it was read from.
  const query = useQuery(useTRPC().hosting.config.queryOptions(undefined, { staleTime: 'static', gcTime: 0 }))
  return <Loaded query={query}>{(own) => <Stages own={own} />}</Loaded>
}
