import type { ReactNode } from 'react'
import { Card } from '../_ui/card.tsx'
import { Snippet } from '../_ui/snippet.tsx'

/** The downloadable bridge only buys, and the whole command is on no registry. */
export function SellerCommand({ children }: { children: string }): ReactNode {
  return (
    <div className="flex flex-col gap-2">
      <Snippet label="the command" wrap>
        {children}
      </Snippet>
      <p className="text-[13px] text-muted [&_code]:text-ink">
        To get <code>farebox</code>, run <code>npm run build</code> in a checkout of Farebox, and put its{' '}
        <code>bin</code> folder on your PATH.
      </p>
    </div>
  )
}

export function OwnMachine({ market, local }: { market: string; local: boolean }): ReactNode {
  const endpoint = local ? '' : ' --endpoint https://tools.example.com'
  return (
    <Card title="On your own machine" description="Any MCP server or REST API. Your keys stay with you.">
      <SellerCommand>{`farebox sell --market ${market}${endpoint} --price 0.002 -- node my-server.js`}</SellerCommand>
      <p className="mt-3 text-muted">Once it is listed, sign in with its wallet to see it here.</p>
    </Card>
  )
}
