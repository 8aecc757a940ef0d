import jmespath from 'jmespath'
import { dump, loadAll, YAMLException } from 'js-yaml'
import { yamlSchema } from '../../yaml-schema.ts'

/** How many more values than characters a document may have. A few lines of aliases can stand for billions. */
const mostRepeats = 100_000

/** Stops where going on would give a wrong number without a word. */
function exact(_key: unknown, value: unknown): unknown {
  if (typeof value !== 'number') return value
  if (!Number.isFinite(value)) throw new Error(`JSON has no number like ${value}`)
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
    throw new Error(`the number near ${value} is too large to keep exactly; put it in quotes`)
  }
  return value
}

function parse(json: string): unknown {
  return JSON.parse(json.trim(), exact)
}

export function jsonQuery({ json, query }: { json: string; query: string }): string {
  return JSON.stringify(jmespath.search(parse(json), query), null, 2) ?? 'null'
}

export function jsonToYaml({ json }: { json: string }): string {
  return dump(parse(json))
}

export function yamlToJson({ yaml }: { yaml: string }): string {
  const values = documentsOf(yaml)
  let room = yaml.length + mostRepeats
  function bounded(key: string, value: unknown): unknown {
    if (--room < 0) throw new Error('its aliases repeat too much to be written out')
    return exact(key, value)
  }
  return JSON.stringify(values.length > 1 ? values : (values[0] ?? null), bounded, 2)
}

function documentsOf(yaml: string): unknown[] {
  try {
    return loadAll(yaml, null, { schema: yamlSchema })
  } catch (error) {
    if (!(error instanceof YAMLException && error.mark)) throw error
    throw new Error(`${error.reason}, at line ${error.mark.line + 1}`)
  }
}
