import * as z from 'zod'
import { deploymentFile, httpUrl, ipAddress, port, postgresUrl, privateKey } from '../sdk/system/variables.ts'

/** A node's secrets, and what differs from machine to machine. Each wins over its config file. */
export const nodeVariables = z.object({
  FAREBOX_DEPLOYMENT: deploymentFile.optional(),
  FAREBOX_RPC: httpUrl.optional(),
  FAREBOX_HOT_KEY: privateKey.optional(),
  FAREBOX_NODE_TOKEN: z
    .string()
    .regex(/^\S{16,}$/, 'expected 16 or more characters, with no space')
    .optional(),
  FAREBOX_NODE_DATABASE_URL: postgresUrl.optional(),
  FAREBOX_NODE_PORT: port.optional(),
  FAREBOX_NODE_ADDRESS: ipAddress.optional(),
})
