import * as Amount from '../../sdk/protocol/Amount.ts'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import { searchInput } from '../../server/catalogue/search.ts'
import { pageOf } from '../_ui/pager.tsx'

type Search = ReturnType<typeof searchInput.parse>

const readers = {
  q: (text: string) => text.slice(0, 1000),
  category: String,
  maxPrice: Amount.parse,
  minRating: Number,
  live: (text: string) => text === '1',
  sort: String,
}

/** The search that a URL asks for. People edit URLs, so a filter that makes no sense is named and left out. */
export function readSearch(query: URLSearchParams): { search: Search; ignored: string[] } {
  let search = searchInput.parse({ page: pageOf(query) })
  const ignored: string[] = []
  for (const [name, read] of Object.entries(readers)) {
    const text = query.get(name)
    if (!text) continue
    const next = attempt(() => searchInput.parse({ ...search, [name]: read(text) }))
    if (next) search = next
    else ignored.push(name)
  }
  return { search, ignored }
}
