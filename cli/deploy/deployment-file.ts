import { existsSync } from 'node:fs'
import { writeFile } from 'atomically'
import * as z from 'zod'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { readConfigFile } from '../../sdk/system/config-file.ts'

const schema = Deployment.schema.extend({ unfinished: z.literal(true).optional() })

/** A deployment, perhaps one that was cut short. */
export type Written = z.output<typeof schema>

export async function readEarlier(path: string): Promise<Written | undefined> {
  if (!existsSync(path)) return undefined
  return readConfigFile(path, schema).catch((cause: Error) => {
    throw new Error(`${path} is in the way. Name another file with --out.\n${cause.message}`, { cause })
  })
}

export function assertSame(
  path: string,
  earlier: Written,
  { chainId, contracts }: Deployment.Deployment,
): void {
  const names = Deployment.schema.shape.contracts.keyof().options
  const other = names.filter((name) => earlier.contracts[name] !== contracts[name])
  if (earlier.chainId === chainId && other.length === 0) return
  const difference = earlier.chainId === chainId ? `another ${other.join(', ')}` : `chain ${earlier.chainId}`
  throw new Error(
    `${path} is the file of another deployment, with ${difference}. To go on with that one, use the key and options that it was made with. For a new one, name another file with --out. Nothing was sent.`,
  )
}

/** Whole or not at all, and readable by the users that the servers run as. */
export function write(path: string, deployment: Written): Promise<void> {
  return writeFile(path, `${JSON.stringify(schema.parse(deployment), null, 2)}\n`, { mode: 0o644 })
}
