import { SearchX } from 'lucide-react'
import type { ReactNode } from 'react'
import { Filters } from './_catalogue/filters.tsx'
import { Hero } from './_catalogue/hero.tsx'
import { readSearch } from './_catalogue/search-query.ts'
import { ServiceCard } from './_catalogue/service-card.tsx'
import { categoryLabel } from './_catalogue/standing.tsx'
import { api } from './_trpc/server.ts'
import { ButtonLink } from './_ui/button.tsx'
import { Empty } from './_ui/empty.tsx'
import { plural } from './_ui/figures.ts'
import { Notice } from './_ui/notice.tsx'
import { Pager, type SearchParams, toQuery } from './_ui/pager.tsx'

export default async function CataloguePage(props: {
  searchParams: Promise<SearchParams>
}): Promise<ReactNode> {
  const query = toQuery(await props.searchParams)
  const { search, ignored } = readSearch(query)
  const [found, overview] = await Promise.all([api.catalogue.search(search), api.catalogue.overview()])
  const toTry = found.services.find(({ live, price, toolCount }) => live && price > 0n && toolCount > 0)
  return (
    <div className="flex flex-col gap-10">
      <Hero overview={overview} firstService={toTry?.id} />
      <section className="flex flex-col gap-4">
        <h2 className="sr-only">Services</h2>
        <Filters
          categories={overview.categories.map(({ name, services }) => [
            name,
            `${categoryLabel(name)} (${services})`,
          ])}
        >
          {ignored.length > 0 && (
            <Notice tone="warn">
              The link's {ignored.join(' and ')} made no sense, so it was left out of the search.
            </Notice>
          )}
          <p role="status" className="text-[13px] text-muted">
            {plural(found.total, 'service')}
            {found.corrected && ` for “${found.corrected}”`}. Names and descriptions are the sellers' own;
            prices and ratings come from the chain.
          </p>
          {found.services.length > 0 ? (
            <ul aria-label="Services" className="grid grid-cols-1 gap-4 sm:grid-cols-2 lg:grid-cols-3">
              {found.services.map((service) => (
                <ServiceCard key={service.id} service={service} />
              ))}
            </ul>
          ) : (
            <div className="panel">
              {overview.services === 0 ? (
                <Empty
                  title="Nothing is on sale yet"
                  action={<ButtonLink href="/operate">Sell a tool</ButtonLink>}
                >
                  Any MCP server or REST API can be listed here.
                </Empty>
              ) : (
                <Empty
                  icon={SearchX}
                  title="No service matches"
                  action={<ButtonLink href="/">Clear the search</ButtonLink>}
                >
                  Try other words, or fewer filters.
                </Empty>
              )}
            </div>
          )}
          <Pager query={query} pages={found.pages} />
        </Filters>
      </section>
    </div>
  )
}
