// Makes the build in .next fit to hand to anyone: it needs no link, and holds no path or key of this machine's.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

/** @param {string} path under .next @param {(text: string) => string} change */
function rewrite(path, change) {
  const before = readFileSync(join('.next', path), 'utf8')
  const after = change(before)
  if (after !== before) writeFileSync(join('.next', path), after)
}

// Next reaches the packages that it doesn't bundle through links in .next/node_modules, named like
// `pg-587764f78a6c7a9c`. npm packs no links, so the build is made to ask for each package by its own name.
const links = '.next/node_modules'
const packages = (existsSync(links) ? readdirSync(links) : [])
  .flatMap((name) =>
    name.startsWith('@') ? readdirSync(join(links, name)).map((inner) => `${name}/${inner}`) : name,
  )
  .map((alias) => ({ alias, name: alias.replace(/-[0-9a-f]{16}$/, '') }))
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
for (const { name } of packages) {
  if (!dependencies[name]) throw new Error(`The web app loads ${name} as it runs. Put it in "dependencies".`)
}
for (const path of readdirSync('.next/server', { recursive: true, encoding: 'utf8' })) {
  if (!path.endsWith('.js')) continue
  rewrite(`server/${path}`, (text) =>
    packages.reduce((code, { alias, name }) => code.replaceAll(alias, name), text),
  )
}
rmSync(links, { recursive: true, force: true })

// A server takes its folder from where it is started.
rewrite('required-server-files.json', (text) => text.replaceAll(JSON.stringify(process.cwd()), '"."'))

// Next makes keys for draft mode and server actions, which the app doesn't use. Whoever had the package would
// have the keys of every server that runs it. No header or cookie equals `false`.
const keys = /("(?:previewMode\w+|encryptionKey)\\?": ?)\\?"[^"]+"/g
for (const path of [
  'prerender-manifest.json',
  'server/preview-props.json',
  'server/server-reference-manifest.json',
  'server/server-reference-manifest.js',
]) {
  rewrite(path, (text) => text.replace(keys, '$1false'))
}
