'use client'

import { clsx } from 'clsx'
import { ChevronDown, LoaderCircle, Search } from 'lucide-react'
import { useRouter, useSearchParams } from 'next/navigation'
import { type ReactNode, useEffect, useOptimistic, useRef, useTransition } from 'react'
import { controlClass } from '../_ui/field.tsx'

type Options = [value: string, title: string][]

const menus: Record<string, { label: string; options: Options }> = {
  maxPrice: {
    label: 'Price',
    options: [
      ['', 'Any price'],
      ['0', 'Free'],
      ['0.001', 'Up to $0.001'],
      ['0.01', 'Up to $0.01'],
      ['0.1', 'Up to $0.10'],
      ['1', 'Up to $1'],
    ],
  },
  minRating: {
    label: 'Rating',
    options: [
      ['', 'Any rating'],
      ['90', 'Rated 90+'],
      ['75', 'Rated 75+'],
      ['50', 'Rated 50+'],
    ],
  },
  live: {
    label: 'Liveness',
    options: [
      ['', 'Live or down'],
      ['1', 'Live only'],
    ],
  },
  sort: {
    label: 'Sort by',
    options: [
      ['', 'Best first'],
      ['rating', 'Top rated'],
      ['price', 'Cheapest'],
      ['calls', 'Most used'],
      ['latency', 'Fastest'],
      ['newest', 'Newest'],
    ],
  },
}

const typingPauseMs = 200

/** The URL holds the search. This is a plain form until its script has loaded, and answers as you type after. */
export function Filters({ categories, children }: { categories: Options; children: ReactNode }): ReactNode {
  const router = useRouter()
  const settled = useSearchParams()
  const [query, expect] = useOptimistic<Pick<URLSearchParams, 'get'>>(settled)
  const [loading, startLoading] = useTransition()
  const box = useRef<HTMLInputElement>(null)
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined)

  // Back and Forward change the search; an answer to what is being typed must not.
  useEffect(() => {
    if (box.current && document.activeElement !== box.current) box.current.value = settled.get('q') ?? ''
  }, [settled])
  useEffect(() => () => clearTimeout(timer.current), [])

  function apply(form: HTMLFormElement, how: 'push' | 'replace'): void {
    clearTimeout(timer.current)
    const next = new URLSearchParams(
      [...new FormData(form)].flatMap(([name, value]) => (value ? [[name, String(value)]] : [])),
    )
    startLoading(() => {
      expect(next)
      router[how](next.size > 0 ? `/?${next}` : '/', { scroll: false })
    })
  }

  const all = {
    category: { label: 'Category', options: [['', 'All categories'], ...categories] as Options },
    ...menus,
  }
  return (
    <>
      <search>
        <form
          action="/"
          onSubmit={(event) => {
            event.preventDefault()
            apply(event.currentTarget, 'push')
          }}
          className="grid grid-cols-2 gap-2 sm:grid-cols-5 lg:flex"
        >
          <div className="relative col-span-full flex-1 [&>svg]:pointer-events-none [&>svg]:absolute [&>svg]:top-3 [&>svg]:left-3 [&>svg]:size-4 [&>svg]:text-muted">
            {loading ? <LoaderCircle className="motion-safe:animate-spin" /> : <Search />}
            <input
              ref={box}
              type="search"
              name="q"
              aria-label="Search services and tools"
              placeholder="Search services and tools"
              autoComplete="off"
              maxLength={1000}
              defaultValue={settled.get('q') ?? ''}
              onChange={({ target: { form } }) => {
                clearTimeout(timer.current)
                timer.current = setTimeout(() => form && apply(form, 'replace'), typingPauseMs)
              }}
              className={clsx(controlClass, 'h-10 pl-9')}
            />
          </div>
          {Object.entries(all).map(([name, { label, options }]) => {
            const value = query.get(name) ?? ''
            const shown: Options = options.some(([each]) => each === value)
              ? options
              : [...options, [value, `${label}: ${value.slice(0, 40)}`]]
            return (
              <div
                key={name}
                className={clsx('relative min-w-0 lg:max-w-44', name === 'category' && 'max-sm:col-span-2')}
              >
                <select
                  name={name}
                  aria-label={label}
                  value={value}
                  onChange={({ target: { form } }) => form && apply(form, 'push')}
                  className={clsx(
                    controlClass,
                    'h-10 appearance-none truncate pr-8',
                    value && 'border-accent! text-accent',
                  )}
                >
                  {shown.map(([each, title]) => (
                    <option key={each} value={each}>
                      {title}
                    </option>
                  ))}
                </select>
                <ChevronDown className="pointer-events-none absolute top-3 right-2.5 size-4 text-muted" />
              </div>
            )
          })}
        </form>
      </search>
      <div aria-busy={loading} className="flex flex-col gap-4">
        {children}
      </div>
    </>
  )
}
