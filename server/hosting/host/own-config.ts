import { secretsInUrl } from '../../../node-runtime/index.ts'
import type { Environment } from '../../environment.ts'
import type { Hosted } from '../hosted-node.ts'
import { accessOf, sourceOf } from '../source.ts'

export interface OwnConfig {
  /** The content of `farebox-node.json`. */
  config: object
  /** The variables that it takes secrets from, and what each must hold. */
  variables: { name: string; holds: string }[]
}

/** The same services, for `farebox node`. A secret that the marketplace holds is named, never handed out. */
export function ownConfig(env: Environment, hosted: Hosted): OwnConfig {
  const variables: OwnConfig['variables'] = []
  const upstreams: Record<string, object> = {}
  function variable(name: string, holds: string): { secret: string } {
    variables.push({ name, holds })
    return { secret: name }
  }

  const services = hosted.services.flatMap((service): object[] => {
    if (service.serviceId === null) return []
    const [id, source] = [`${service.serviceId}`, sourceOf(env, service)]
    if (source.kind === 'pack') return [{ id, tools: `pack:${source.pack}` }]
    const mayHoldKey = source.url.includes('?') || secretsInUrl(source.url).length > 0
    const url = mayHoldKey ? variable(`SERVICE_${id}_URL`, `The whole URL of ${service.label}`) : source.url
    const access = Object.entries(accessOf(source)).map(([field, values]) => {
      const [name = ''] = Object.keys(values)
      const holds =
        field === 'headers'
          ? `The whole ${name} header for ${service.label}${/^authorization$/i.test(name) ? ', such as "Bearer …"' : ''}`
          : `The key of ${service.label}`
      return [field, { [name]: variable(`SERVICE_${id}_KEY`, holds) }]
    })
    upstreams[`service-${id}`] = {
      [source.kind === 'mcp' ? 'url' : 'openapi']: url,
      ...Object.fromEntries(access),
    }
    return [{ id, upstream: `service-${id}`, tools: service.tools }]
  })
  const places = { market: env.origin, deployment: 'deployment.json', data: 'farebox-node' }
  return { config: { version: 1, ...places, upstreams, services }, variables }
}
