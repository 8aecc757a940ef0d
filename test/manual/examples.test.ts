import { randomInt } from 'node:crypto'
import { readFileSync } from 'node:fs'
import getPort from 'get-port'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { portsAt } from '../../cli/stack/ports.ts'
import { createDatabase, type TestDatabase } from '../database.ts'
import { type RunningUp, runUp } from '../stack.ts'
import { actsOn } from './acts.ts'
import { pages, stepsOf } from './page.ts'
import { follow } from './reader.ts'

let up: RunningUp
let database: TestDatabase

beforeAll(async () => {
  database = await createDatabase({ migrated: false })
  up = await runUp({ env: { DATABASE_URL: database.url } })
})
afterAll(() => Promise.all([up?.stop(), database?.stop()]))

const followerOf = (page: string) =>
  stepsOf(page).find((step) => 'act' in step && step.act === 'followed by')?.text

test.concurrent.for(
  pages.filter((page) => !followerOf(page) && stepsOf(page).some((step) => !('not run' in step))),
)('a reader can follow %s', { timeout: 240_000 }, async (page) => {
  const ports = Object.values(portsAt(0))
  // The page listens on it only later, so it must be one that the system doesn't hand out meanwhile.
  const ownPort = await getPort({ host: '127.0.0.1', port: randomInt(8600, 9000) })
  await follow(page, {
    localize: (text) =>
      text
        .replace(/(?<=127\.0\.0\.1:)\d+|\b8600\b/g, (port) => {
          if (port === '8600') return `${ownPort}`
          expect(ports, 'A page names only the ports of the stack, and 8600').toContain(Number(port))
          return `${Number(port) + up.portOffset}`
        })
        .replace('postgresql://user:password@host/name', database.url),
    acts: actsOn(up.file),
    links: { '.farebox': up.data },
  })
})

test.for(pages.filter(followerOf))('%s is followed by the test that it names', (page) => {
  expect(readFileSync(followerOf(page), 'utf8')).toContain(`'${page}'`)
})
