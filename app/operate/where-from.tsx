import type { ReactNode } from 'react'

/** The downloadable bridge only buys, and the whole command is on no registry. */
export function WhereFrom(): ReactNode {
  return (
    <p className="text-[13px] text-muted">
      <code>farebox</code> comes from a checkout of Farebox: run <code>npm run build</code> there, and put its{' '}
      <code>bin</code> folder on your PATH.
    </p>
  )
}
