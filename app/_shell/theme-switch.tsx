'use client'

import { SunMoon } from 'lucide-react'
import type { ReactNode } from 'react'
import { Button } from '../_ui/button.tsx'

/** The choice is a cookie, so the server's HTML already has the right theme. */
function flip(): void {
  const { dataset } = document.documentElement
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
  dataset.theme = isDark ? 'light' : 'dark'
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is missing from Safari before 18.4.
  document.cookie = `theme=${dataset.theme}; path=/; max-age=31536000; samesite=lax`
}

export function ThemeSwitch(): ReactNode {
  return (
    <Button variant="quiet" small aria-label="Switch between light and dark" onClick={flip}>
      <SunMoon />
    </Button>
  )
}
