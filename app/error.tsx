'use client'

import { CircleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import { Button } from './_ui/button.tsx'
import { Empty } from './_ui/empty.tsx'
import { Screen } from './_ui/screen.tsx'

export default function ErrorPage(): ReactNode {
  return (
    <Screen title="Something went wrong">
      <div role="alert" className="panel">
        <Empty
          icon={CircleAlert}
          title="This page could not be loaded"
          action={<Button onClick={() => location.reload()}>Try again</Button>}
        >
          The marketplace may have lost its database or its chain for a moment. Loading a page never moves
          money.
        </Empty>
      </div>
    </Screen>
  )
}
