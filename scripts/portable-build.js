// Next reaches the packages that it doesn't bundle through links in .next/node_modules, named like
// `pg-587764f78a6c7a9c`. npm packs no links, so this has the build ask for each package by its own name.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const links = '.next/node_modules'
const aliases = (existsSync(links) ? readdirSync(links) : []).flatMap((name) =>
  name.startsWith('@') ? readdirSync(join(links, name)).map((inner) => `${name}/${inner}`) : name,
)

for (const name of readdirSync('.next/server', { recursive: true, encoding: 'utf8' })) {
  if (!name.endsWith('.js')) continue
  const file = join('.next/server', name)
  const before = readFileSync(file, 'utf8')
  const after = aliases.reduce(
    (code, alias) => code.replaceAll(alias, alias.replace(/-[0-9a-f]{16}$/, '')),
    before,
  )
  if (after !== before) writeFileSync(file, after)
}
rmSync(links, { recursive: true, force: true })
