import { secp256k1 } from '@noble/curves/secp256k1.js'
import { type Hex, hexToBytes } from 'viem'
import * as z from 'zod'
import * as Deployment from '../protocol/Deployment.ts'
import { parseJson, readRequiredText } from './config-file.ts'
import { readText } from './home.ts'

export type Variables = Record<string, string | undefined>

export const httpUrl = z.url({ protocol: /^https?$/, error: 'expected an http or https URL' })

export const postgresUrl = z.url({ protocol: /^postgres(ql)?$/, error: 'expected a postgresql:// URL' })

export const ipAddress = z.union([z.ipv4(), z.ipv6()], 'expected an IP address, such as 127.0.0.1 or 0.0.0.0')

export const port = z
  .string()
  .refine((text) => /^[1-9]\d*$/.test(text) && Number(text) <= 65_535, 'expected a port number')
  .transform(Number)

export const privateKey = z
  .string()
  .regex(/^(0x)?[0-9a-f]{64}$/i, 'expected a private key of 64 hex digits')
  .transform((key): Hex => `0x${key.slice(-64)}`)
  .refine(
    (key) => secp256k1.utils.isValidSecretKey(hexToBytes(key)),
    'expected a private key of 64 hex digits',
  )

export const deploymentFile = z
  .string('expected the path of the file that `farebox deploy` wrote')
  .transform((path, context): unknown => {
    try {
      return parseJson(readRequiredText(path))
    } catch (error) {
      context.addIssue(`${path}: ${(error as Error).message}`)
      return z.NEVER
    }
  })
  .pipe(Deployment.schema)

/** Names every variable that is wrong, and none of their values. A blank one counts as unset. */
export function readVariables<Schema extends z.ZodType>(schema: Schema, source: Variables): z.output<Schema> {
  const trimmed = Object.entries(source).map(([name, value]) => [name, value?.trim() || undefined])
  const { data, error } = schema.safeParse(Object.fromEntries(trimmed))
  if (!error) return data
  const lines = error.issues.map(({ path, message }) => `  ${path.join('.')}: ${message}`)
  throw new Error(`The environment needs mending (see docs/configuration.md):\n${lines.join('\n')}`)
}

/** A private key from the variable, or else from the file. */
export function readKey(variable: string, file: string | undefined, source: Variables): Hex | undefined {
  const given = source[variable]?.trim()
  const text = given || (file && readText(file))
  if (text === undefined) return undefined
  const { data } = privateKey.safeParse(text.trim())
  if (!data) throw new Error(`${given ? variable : file} is not a private key of 64 hex digits.`)
  return data
}
