import { dirname } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { createLogger } from '../../node-runtime/log.ts'
import type { Tool } from '../../node-runtime/tools/tool.ts'
import { pickRehearsal, rehearse } from '../../node-runtime/upstreams/rehearsal.ts'
import { openSource, type Source, withSecrets } from '../../node-runtime/upstreams/source.ts'
import type { Upstream } from '../../node-runtime/upstreams/upstream.ts'
import { gist, plainText } from '../../sdk/client/plain-text.ts'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import * as Json from '../../sdk/protocol/Json.ts'
import type { Flags } from './flags.ts'
import { readSource, type Surroundings, withFlags } from './given-source.ts'
import type { Saved } from './saved-config.ts'

export interface Inspection {
  /** Its name among the config's upstreams. */
  key: string
  name: string
  source: Source
  upstream: Upstream
}

/** Starts what is to be sold, shows its tools, and works out whether the config already has it. */
export async function inspect(
  words: string[],
  flags: Flags,
  saved: Saved,
  surroundings: Surroundings,
): Promise<Inspection> {
  const { env, ask } = surroundings
  const known = { ...env, ...saved.secrets }
  const held = new Map(
    Object.entries(saved.config?.upstreams ?? {}).map(([key, source]) => [
      key,
      attempt(() => withSecrets(source, known, saved.folder)),
    ]),
  )
  const keys = [...held.keys()]
  let key: string | undefined
  let given: { source: Source; name?: string }
  if (words.length === 0 && keys.length > 0) {
    key = flags.server ?? (keys.length > 1 ? await ask?.one('Which upstream?', keys) : keys[0])
    const source = saved.config?.upstreams[key ?? '']
    if (!source) throw new Error(`Choose what to change with --server: ${keys.join(', ')}.`)
    given = { source: withSecrets(source, known, saved.folder) }
  } else {
    const typed =
      words.length > 0
        ? words
        : ask && [await ask.text('What do you want to sell? A command, a URL or a file')]
    if (!typed) throw new Error('Say what to sell, such as: farebox sell --price 0.002 -- node my-server.js')
    given = await readSource(typed, flags, surroundings)
    const identity = ({ command, args = [], url, openapi, module }: Source = {}): unknown => [
      command,
      args,
      url,
      openapi,
      module,
    ]
    key = keys.find((name) => isDeepStrictEqual(identity(held.get(name)), identity(given.source)))
  }

  const source = withFlags(given.source, key === undefined ? undefined : held.get(key), flags, env)
  const upstream = openSource(source, dirname(saved.path), createLogger('silent'))
  try {
    await upstream.ready.catch((cause: Error) => {
      throw new Error(`${cause.message}\nNothing was listed or spent.`, { cause })
    })
    const name = plainText(flags.name ?? given.name ?? upstream.about.name, 60) || 'Tools'
    const names = upstream.tools.map(({ definition }) => definition.name)
    console.log(`${name} has ${names.length} ${names.length === 1 ? 'tool' : 'tools'}:`)
    for (const { definition } of upstream.tools) {
      console.log(
        `  ${plainText(definition.name, 64).padEnd(32)} ${plainText(definition.description ?? '', 70)}`,
      )
    }
    for (const note of upstream.notes) console.log(`  Left out: ${note}`)
    if (names.length === 0) {
      throw new Error(
        `It has no tool that can be sold.${source.openapi ? ' See --credential and --base-url.' : ''}`,
      )
    }
    // The same name and some of the same tools make it the same server, moved or upgraded.
    const slug =
      name
        .toLowerCase()
        .replace(/[^\p{L}\d]+/gu, '-')
        .replace(/^-|-$/g, '') || 'tools'
    const isAnother = (candidate: string): boolean =>
      held.has(candidate) &&
      !saved.config?.services.some(
        ({ upstream, tools }) => upstream === candidate && names.some((tool) => tools.includes(tool)),
      )
    for (let count = 1; key === undefined; count++) {
      const candidate = count === 1 ? slug : `${slug}-${count}`
      if (isAnother(candidate)) continue
      key = candidate
      if (held.has(key))
        console.log(`It replaces the upstream "${key}". To sell both, give this one another --name.`)
    }
    return { key, name, source, upstream }
  } catch (error) {
    await upstream.close()
    throw error
  }
}

/** One call before any money moves. A tool that may have side effects runs only when the seller names it. */
export async function rehearseOne(tools: readonly Tool[], flags: Flags): Promise<void> {
  if (flags.rehearse === false) return
  let call = pickRehearsal(tools)
  if (flags.rehearse !== undefined) {
    const tool = tools.find(({ definition }) => definition.name === flags.rehearse)
    const args: unknown = attempt(() => JSON.parse(flags.args ?? '{}'))
    if (!tool) throw new Error(`--rehearse: "${flags.rehearse}" is not among the tools for sale.`)
    if (!Json.isObject(args)) throw new Error(`--args must be a JSON object, such as '{"text":"hello"}'.`)
    call = { tool, args }
  }
  if (!call) {
    return console.log(
      'No call was rehearsed: no tool is both read-only and has example arguments. Choose one with --rehearse and --args.',
    )
  }
  const name = plainText(call.tool.definition.name, 64)
  const answer = await rehearse(call.tool, call.args).catch((error: unknown) => {
    throw new Error(
      `The rehearsal of ${name} failed: ${gist(error)}.\nNothing was spent. Mend it, try another call with --rehearse and --args, or give --no-rehearse.`,
    )
  })
  console.log(`Rehearsed ${name}: ${answer}`)
}
