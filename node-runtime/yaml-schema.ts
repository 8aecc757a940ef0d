import { CORE_SCHEMA, Type } from 'js-yaml'

/** YAML 1.2 with merge keys. Dates and the like stay text, as they are in JSON. */
export const yamlSchema = CORE_SCHEMA.extend({
  implicit: [new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (key) => key === '<<' })],
})
