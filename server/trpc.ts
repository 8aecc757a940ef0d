import { initTRPC, TRPCError } from '@trpc/server'
import superjson from 'superjson'
import * as z from 'zod'
import { Refusal } from '../sdk/protocol/Refusal.ts'
import type { Context } from './context.ts'

const t = initTRPC.context<Context>().create({
  transformer: superjson,
  isDev: false,
  errorFormatter({ shape, error }) {
    if (error.cause instanceof z.ZodError && error.code === 'BAD_REQUEST') {
      return { ...shape, message: z.prettifyError(error.cause) }
    }
    if (error.code !== 'INTERNAL_SERVER_ERROR') return shape
    // An unexpected error's message can hold SQL, or an RPC URL with its key.
    console.error(error.cause ?? error)
    return { ...shape, message: 'Something went wrong on the server. Try again in a moment.' }
  },
})

export const router = t.router
export const publicProcedure = t.procedure

export const protectedProcedure = t.procedure.use(({ ctx, next }) => {
  if (!ctx.user) throw new TRPCError({ code: 'UNAUTHORIZED', message: 'Sign in with your wallet first.' })
  return next({ ctx: { user: ctx.user } })
})

/** Answers a `Refusal` as a bad request, in its own words. */
export const refusing = publicProcedure.use(async ({ next }) => {
  const result = await next()
  if (result.ok || !(result.error.cause instanceof Refusal)) return result
  throw new TRPCError({ code: 'BAD_REQUEST', message: result.error.cause.message })
})
