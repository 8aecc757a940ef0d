import { TRPCError } from '@trpc/server'
import { notFound } from 'next/navigation'
import type { ReactNode } from 'react'
import { requestContext } from '../_trpc/server.ts'
import { Screen } from '../_ui/screen.tsx'
import { SignedOut } from '../_wallet/signed-out.tsx'

/** What `render` gives, for someone who has signed in. What isn't theirs is not found. */
export async function privatePage(render: () => Promise<ReactNode>): Promise<ReactNode> {
  if (!(await requestContext()).user) {
    return (
      <Screen
        title="Agents"
        description="Agents find tools, pay for them within a budget, and rate what they used."
      >
        <SignedOut title="Sign in to build and run agents">
          Only you can see your agents and their runs.
        </SignedOut>
      </Screen>
    )
  }
  return render().catch((error: unknown) => {
    if (error instanceof TRPCError && (error.code === 'NOT_FOUND' || error.code === 'BAD_REQUEST')) notFound()
    throw error
  })
}
