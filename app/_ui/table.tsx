import { clsx } from 'clsx'
import Link from 'next/link'
import type { Key, ReactNode } from 'react'

export interface Column<Row> {
  header: string
  cell(row: Row): ReactNode
  /** Right-aligned: figures and buttons. */
  end?: boolean
  /** Left out on a phone. */
  wide?: boolean
}

interface Props<Row> {
  /** Names the table for a screen reader. */
  label: string
  columns: Column<Row>[]
  rows: readonly Row[]
  rowKey(row: Row): Key
  empty?: ReactNode
}

function cellClass({ end, wide }: { end?: boolean; wide?: boolean }): string {
  return clsx(
    'whitespace-nowrap px-2.5 first:pl-4 last:pr-4 sm:last:pr-5 sm:first:pl-5',
    end ? 'text-right' : 'text-left',
    wide && 'max-md:hidden',
  )
}

export function Table<Row>({ label, columns, rows, rowKey, empty }: Props<Row>): ReactNode {
  if (rows.length === 0) return empty
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll a wide table.
    <section aria-label={label} tabIndex={0} className="relative overflow-x-auto rounded-b-xl">
      <table className="w-full">
        <thead>
          <tr className="text-muted text-xs">
            {columns.map((column) => (
              <th key={column.header} scope="col" className={clsx(cellClass(column), 'py-2 font-medium')}>
                {column.header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)} className="border-t">
              {columns.map((column) => (
                <td key={column.header} className={clsx(cellClass(column), 'py-2.5')}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  )
}

/** A row's name. It may be a stranger's, of any length, so it wraps to two lines and stops. */
export function NameCell({ href, children }: { href: string; children: ReactNode }): ReactNode {
  return (
    <Link
      href={href}
      prefetch={false}
      className="wrap-anywhere line-clamp-2 min-w-24 max-w-72 whitespace-normal font-medium hover:underline"
    >
      {children}
    </Link>
  )
}
