import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, it } from 'vitest'

export interface Vectors {
  names(): string[]
  bytes(name: string): Buffer
  json(name: string): ReturnType<typeof JSON.parse>
}

/** A suite over one folder of published test vectors, which are not kept in this repository. */
export function describeVectors(title: string, folder: string, suite: (vectors: Vectors) => void): void {
  const root = process.env.FAREBOX_VECTORS
  const bytes = (name: string) => readFileSync(join(root ?? '', folder, name))
  describe(title, () => {
    if (!root) return void it.skip(`skipped, as FAREBOX_VECTORS is not set`)
    suite({
      names: () => readdirSync(join(root, folder)).sort(),
      bytes,
      json: (name) => JSON.parse(`${bytes(name)}`),
    })
  })
}
