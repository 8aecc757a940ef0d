import { basename } from 'node:path'
import { fileURLToPath } from 'node:url'

/**
 * How Node runs another entry point of this package, given its path from the calling module, without extension.
 * In a build, all entry points and the modules that they share lie in one folder.
 */
export function programAt(moduleUrl: string, path: string): { execArgv: string[]; file: string } {
  if (!moduleUrl.endsWith('.ts')) {
    return { execArgv: [], file: fileURLToPath(new URL(`${basename(path)}.js`, moduleUrl)) }
  }
  // `--import tsx` does nothing in a worker thread.
  const register = `data:text/javascript,import { register } from '${encodeURI(import.meta.resolve('tsx/esm/api'))}'; register()`
  return { execArgv: ['--import', register], file: fileURLToPath(new URL(`${path}.ts`, moduleUrl)) }
}
