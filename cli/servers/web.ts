import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import type Next from 'next'
import { createLogger } from '../../node-runtime/log.ts'
import { parseEnvironment } from '../../server/environment.ts'
import { packageRoot } from '../stack/package-root.ts'
import { withHealth } from './health.ts'
import { listen } from './listen.ts'
import { startUp } from './start-up.ts'

/** Serves the web app in this process, until `signal` aborts. */
export async function runWeb(dev: boolean, signal: AbortSignal): Promise<void> {
  const env = parseEnvironment(process.env)
  if (!dev && !existsSync(resolve(packageRoot, process.env.FAREBOX_WEB_DIST ?? '.next', 'BUILD_ID'))) {
    throw new Error(`The web app is not built. Run \`npm run build\` in ${packageRoot}.`)
  }
  // The app has its own copy of every module, and reads the variables again, as next-auth does, from its own folder.
  Object.assign(process.env, {
    NODE_ENV: dev ? 'development' : 'production',
    FAREBOX_DEPLOYMENT: resolve(process.env.FAREBOX_DEPLOYMENT?.trim() ?? ''),
    NEXTAUTH_URL: env.origin,
    NEXTAUTH_SECRET: env.authSecret,
  })
  process.chdir(packageRoot)
  const next: typeof Next = createRequire(import.meta.url)('next')
  const app = next({ dev, dir: packageRoot, hostname: env.web.address, port: env.web.port })
  await Promise.all([startUp(env), app.prepare()])

  const stop = await listen(
    withHealth(env, ['database', 'chain'], app.getRequestHandler()),
    env.web,
    'FAREBOX_WEB',
  )
  const log = createLogger()
  log.info({ ...env.web, url: env.origin }, 'web app is listening')
  if (!signal.aborted) await once(signal, 'abort')
  await stop()
  await app.close()
  log.info('web app has stopped')
}
