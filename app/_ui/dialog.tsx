'use client'

import dynamic from 'next/dynamic'
import type { ReactNode } from 'react'

/** Stands in for a dialog whose script is on its way, so that a second click opens no second one. */
export function Scrim(): ReactNode {
  return <div className="fixed inset-0 z-40 cursor-progress bg-scrim" />
}

/** A modal that is open for as long as it is rendered. */
export const Dialog = dynamic(async () => (await import('./modal.tsx')).Modal, { ssr: false, loading: Scrim })
