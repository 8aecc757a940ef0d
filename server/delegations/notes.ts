import * as z from 'zod'
import * as Deployment from '../../sdk/protocol/Deployment.ts'

export const longestName = 60
const url = z.string().max(4096)

/** What one relay or node last said to the delegation, or to its revocation. */
const receipt = z.object({
  subject: z.enum(['delegation', 'revocation']),
  via: z.enum(['relay', 'node']),
  url,
  confirmed: z.boolean(),
  cause: z.string().max(1000).optional(),
})

export type Receipt = z.output<typeof receipt>

/** What a person keeps beside a delegation. None of it is signed, and nobody else sees it. */
export const notesSchema = z.object({
  name: z.string().max(longestName).default(''),
  /** The session key that it was meant for. */
  key: Deployment.address.optional(),
  /** Those of its servers that were picked from the catalogue. */
  services: z
    .array(z.object({ id: z.string().regex(/^\d{1,19}$/), name: z.string().max(200), endpoint: url }))
    .max(1000)
    .default([]),
  receipts: z.array(receipt).max(2500).default([]),
})

export type Notes = z.output<typeof notesSchema>
