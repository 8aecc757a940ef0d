import type { ReactNode } from 'react'
import type { Problem } from '../../server/catalogue/problems.ts'
import { Notice } from '../_ui/notice.tsx'

const titles = { hidden: 'is not in the catalogue', down: 'is not offered to agents', note: 'has a blemish' }

export function Problems({ subject, problems }: { subject: string; problems: Problem[] }): ReactNode {
  return problems.map(({ effect, message }) => (
    <Notice
      key={message}
      tone={effect === 'note' ? 'neutral' : 'warn'}
      title={`${subject} ${titles[effect]}`}
    >
      {message}
    </Notice>
  ))
}
