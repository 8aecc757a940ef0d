import { GeistMono } from 'geist/font/mono'
import { GeistSans } from 'geist/font/sans'
import type { Metadata } from 'next'
import { cookies } from 'next/headers'
import type { ReactNode } from 'react'
import * as Deployment from '../sdk/protocol/Deployment.ts'
import { Header } from './_shell/header.tsx'
import { SiteProvider } from './_shell/site.tsx'
import { QueryProvider } from './_trpc/browser.tsx'
import { requestContext } from './_trpc/server.ts'
import { TransactionProvider } from './_wallet/transaction.tsx'
import './globals.css'

export const metadata: Metadata = {
  title: { default: 'Farebox: tools for agents, paid by the call', template: '%s · Farebox' },
  description:
    'Find MCP tools and pay per call in USDC, with money and authority that an agent cannot exceed.',
}

export default async function Layout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const { env, user } = await requestContext()
  const { deployment, walletConnectProjectId } = env
  const local = Deployment.isLocal(deployment)
  const theme = (await cookies()).get('theme')?.value
  return (
    <html lang="en" data-theme={theme} className={`${GeistSans.variable} ${GeistMono.variable}`}>
      <body>
        <SiteProvider
          site={{
            deployment,
            local,
            allowsLoopback: Deployment.allowsLoopback(deployment),
            sponsors: !!env.facilitatorKey,
            walletConnectProjectId,
            user,
          }}
        >
          <QueryProvider>
            <TransactionProvider>
              <Header local={local} />
              <main id="content" className="mx-auto max-w-6xl px-4 pt-8 pb-20">
                {children}
              </main>
            </TransactionProvider>
          </QueryProvider>
        </SiteProvider>
      </body>
    </html>
  )
}
