'use client'

import { QueryClient, QueryClientProvider } from '@tanstack/react-query'
import { createTRPCClient, httpBatchLink, httpSubscriptionLink, splitLink } from '@trpc/client'
import type { inferRouterOutputs } from '@trpc/server'
import { createTRPCContext } from '@trpc/tanstack-react-query'
import { type ReactNode, useState } from 'react'
import superjson from 'superjson'
import type { AppRouter } from '../../server/router.ts'

export type Outputs = inferRouterOutputs<AppRouter>

const link = { url: '/api/trpc', transformer: superjson }

/** The router, for event handlers: `await rpc.wallet.balance.query()`. */
export const rpc = createTRPCClient<AppRouter>({
  links: [
    splitLink({
      condition: (operation) => operation.type === 'subscription',
      true: httpSubscriptionLink(link),
      false: httpBatchLink({ ...link, maxItems: 20 }),
    }),
  ],
})

const { TRPCProvider, useTRPC } = createTRPCContext<AppRouter>()

export { useTRPC }

export function QueryProvider({ children }: { children: ReactNode }): ReactNode {
  const [queries] = useState(
    () =>
      new QueryClient({
        // The default hash of a key throws on a bigint.
        defaultOptions: { queries: { retry: 1, queryKeyHashFn: (key) => superjson.stringify(key) } },
      }),
  )
  return (
    <QueryClientProvider client={queries}>
      <TRPCProvider trpcClient={rpc} queryClient={queries}>
        {children}
      </TRPCProvider>
    </QueryClientProvider>
  )
}
