'use client'

import { type ReactNode, useState } from 'react'
import * as McpScope from '../../sdk/protocol/McpScope.ts'
import { printable } from '../../sdk/protocol/Refusal.ts'
import * as Scope from '../../sdk/protocol/Scope.ts'
import { Card } from '../_ui/card.tsx'
import { TextField, verbatim } from '../_ui/field.tsx'
import { plural } from '../_ui/figures.ts'
import { Notice } from '../_ui/notice.tsx'
import { serversOf } from './delivery.ts'

interface Props {
  scopes: readonly Scope.Scope[]
}

function Answer({ scopes, server, tool }: Props & { server: string; tool: string }): ReactNode {
  const covering = McpScope.covering(scopes, server, tool)
  const [scope] = covering
  if (!scope) {
    const isKnown = McpScope.covering(scopes, server).length > 0
    const hint = isKnown
      ? ''
      : ' No scope names that server; a URL must match to the letter, a final slash too.'
    return (
      <Notice tone="warn" title="No, it would be refused">
        <span className="wrap-anywhere">{McpScope.denied(server, tool).detail + hint}</span>
      </Notice>
    )
  }
  const limit = covering.reduce((sum, each) => sum + McpScope.limitOf(each), 0)
  return (
    <Notice tone="good" title={`Yes${limit === Infinity ? '' : `, up to ${plural(limit, 'time')}`}`}>
      <code className="wrap-anywhere text-xs">{printable(Scope.format(scope))}</code>
    </Notice>
  )
}

/** Answers with the scope logic that nodes run. */
export function CallCheck({ scopes }: Props): ReactNode {
  const [typed, setServer] = useState<string>()
  const [tool, setTool] = useState('')
  const server = typed ?? serversOf(scopes)[0] ?? ''
  const plain = { ...verbatim, maxLength: 4096 }
  return (
    <Card title="Would this call be allowed?" description="Nothing is sent.">
      <div className="flex flex-col gap-3">
        <div className="grid grid-cols-1 gap-3 sm:grid-cols-[3fr_2fr]">
          <TextField
            {...plain}
            label="Server to try"
            placeholder="https://example.com/mcp"
            value={server}
            onChange={(event) => setServer(event.target.value)}
          />
          <TextField
            {...plain}
            label="Tool to try"
            placeholder="search"
            value={tool}
            onChange={(event) => setTool(event.target.value)}
          />
        </div>
        {server.trim() && tool.trim() && <Answer scopes={scopes} server={server.trim()} tool={tool.trim()} />}
      </div>
    </Card>
  )
}
