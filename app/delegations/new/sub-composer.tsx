'use client'

import Link from 'next/link'
import type { ReactNode } from 'react'
import { Hash } from '../../_ui/hash.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { titleOf } from '../grant.ts'
import { Kept } from '../kept.tsx'
import { Composer, type Prefill } from './composer.tsx'

export function SubComposer({ parentId, prefill }: { parentId: string; prefill: Prefill }): ReactNode {
  return (
    <Kept id={parentId}>
      {(parent) =>
        parent.revocation ? (
          <Notice tone="bad" title="Its parent is revoked">
            Nothing under a revoked delegation is honoured. Compose a new one.
          </Notice>
        ) : (
          <>
            <Notice tone="accent">
              It can only narrow{' '}
              <Link href={`/delegations/${parent.id}`} className="link">
                {titleOf(parent)}
              </Link>
              , and spends that delegation's calls. It is signed by that delegation's agent:{' '}
              <Hash value={parent.chain.leaf.agent} label="the signer's address" />
            </Notice>
            <Composer parent={parent} prefill={prefill} />
          </>
        )
      }
    </Kept>
  )
}
