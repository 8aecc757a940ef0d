'use client'

import { SearchX } from 'lucide-react'
import type { ReactNode } from 'react'
import { useSite } from '../_shell/site.tsx'
import { Empty } from '../_ui/empty.tsx'
import { Loaded } from '../_ui/loaded.tsx'
import { SignInButton } from '../_wallet/sign-in-button.tsx'
import type { Grant } from './grant.ts'
import { ImportButton } from './import-button.tsx'
import { useGrant } from './queries.ts'

/** Finds a kept grant by its id, or says how to get it here. */
export function Kept({ id, children }: { id: string; children(grant: Grant): ReactNode }): ReactNode {
  const { user } = useSite()
  const actions = (
    <>
      {!user && <SignInButton />}
      <ImportButton />
    </>
  )
  return (
    <Loaded query={useGrant(id)}>
      {(grant) =>
        grant ? (
          children(grant)
        ) : (
          <div className="panel">
            <Empty icon={SearchX} title="That delegation is not here" action={actions}>
              {user
                ? 'Neither your account nor this browser has it. Import its file.'
                : 'This browser has no copy. Sign in if your account keeps it, or import its file.'}
            </Empty>
          </div>
        )
      }
    </Loaded>
  )
}
