import { fileURLToPath } from 'node:url'

/** The installed package or the checkout. This file and its bundle in dist/cli are both two folders deep. */
export const packageRoot = fileURLToPath(new URL('../..', import.meta.url))

export const migrationsFolder = `${packageRoot}prisma/migrations`
