import { TRPCError } from '@trpc/server'

/** The message is for the person who sent it. */
export function badRequest(message: string): TRPCError {
  return new TRPCError({ code: 'BAD_REQUEST', message })
}
