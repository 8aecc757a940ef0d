import { SearchX } from 'lucide-react'
import type { ReactNode } from 'react'
import { ButtonLink } from './_ui/button.tsx'
import { Empty } from './_ui/empty.tsx'
import { Screen } from './_ui/screen.tsx'

export default function NotFoundPage(): ReactNode {
  return (
    <Screen title="Not found">
      <div className="panel">
        <Empty
          icon={SearchX}
          title="There is nothing at this address"
          action={<ButtonLink href="/">Browse the catalogue</ButtonLink>}
        >
          A service or operator that was registered a moment ago appears within a few seconds.
        </Empty>
      </div>
    </Screen>
  )
}
