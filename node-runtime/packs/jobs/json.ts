import jmespath from 'jmespath'
import * as yaml from 'yaml'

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
  return yaml.stringify(parse(json))
}

export function yamlToJson(args: { yaml: string }): string {
  const values = yaml.parseAllDocuments(args.yaml, { merge: true }).map((document) => {
    if (document.errors[0]) throw document.errors[0]
    return document.toJS()
  })
  return JSON.stringify(values.length > 1 ? values : (values[0] ?? null), exact, 2)
}
