// `node scripts/prepare.js STEP...` brings a checkout to where a command can run, skipping what is up to date.
// It runs before anything is installed, so it is plain JavaScript on Node's own modules.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

process.chdir(fileURLToPath(new URL('..', import.meta.url)))

/** @param {string} command @param {string[]} args @param {Record<string, string>} [env] */
function run(command, args, env) {
  const { status } = spawnSync(command, args, {
    stdio: ['ignore', 2, 2],
    env: { ...process.env, ...env },
    shell: command === 'npm' && process.platform === 'win32',
  })
  if (status !== 0) process.exit(status ?? 1)
}

/** @param {string} project @param {string} output */
function compile(project, output) {
  rmSync(output, { recursive: true, force: true })
  run(process.execPath, ['node_modules/typescript/bin/tsc', '--project', project])
}

const shared = ['package.json', 'package-lock.json', 'prisma/schema', 'sdk', 'server', 'node-runtime']

/** Each step's stamp lies among its outputs and holds the hash of the inputs that they were made from. */
const steps = {
  install: {
    says: 'Installing packages',
    inputs: ['package-lock.json'],
    stamp: 'node_modules/.farebox-stamp',
    // No package needs its install script, and some would download from outside the registry. Ours is this file.
    run: () =>
      run('npm', [
        'install',
        '--include=dev',
        '--ignore-scripts',
        '--no-audit',
        '--no-fund',
        '--no-save',
        '--loglevel=error',
        // The npm command that runs this script hands its own flags down.
        '--no-global',
        '--no-dry-run',
      ]),
  },
  client: {
    says: 'Generating the database client',
    inputs: ['package-lock.json', 'prisma/schema'],
    stamp: 'server/generated/.stamp',
    // Prisma downloads a schema engine, which generating doesn't use, unless it is told of some executable.
    run: () =>
      run(
        process.execPath,
        ['node_modules/prisma/build/index.js', 'generate', '--schema=prisma/schema', '--no-hints'],
        {
          PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
          CHECKPOINT_DISABLE: '1',
        },
      ),
  },
  cli: {
    says: 'Building the command line',
    inputs: [...shared, 'cli', 'scripts/build-cli.ts', 'scripts/bundling.ts'],
    stamp: 'dist/cli/.stamp',
    run: () => run(process.execPath, ['--import', 'tsx', 'scripts/build-cli.ts']),
  },
  bridge: {
    says: 'Building the bridge',
    inputs: [...shared, 'cli', 'scripts/build-bridge.ts', 'scripts/bundling.ts'],
    stamp: 'dist/bridge/.stamp',
    run: () => run(process.execPath, ['--import', 'tsx', 'scripts/build-bridge.ts']),
  },
  web: {
    says: 'Building the web app (a minute or so, once)',
    inputs: [
      ...shared,
      'app',
      'next.config.js',
      'proxy.ts',
      'instrumentation-client.ts',
      'postcss.config.js',
      'scripts/portable-build.js',
    ],
    stamp: '.next/.stamp',
    run() {
      run(process.execPath, ['node_modules/next/dist/bin/next', 'build'], { NEXT_TELEMETRY_DISABLED: '1' })
      run(process.execPath, ['scripts/portable-build.js'])
    },
  },
  types: {
    says: 'Writing the types of farebox/node',
    inputs: shared,
    stamp: 'dist/types/.stamp',
    run: () => compile('node-runtime/tsconfig.build.json', 'dist/types'),
  },
  sdk: {
    says: 'Building the SDK',
    inputs: ['package-lock.json', 'sdk'],
    stamp: 'sdk/dist/.stamp',
    run: () => compile('sdk/tsconfig.build.json', 'sdk/dist'),
  },
}

/** @param {string} path @returns {string[]} */
function filesUnder(path) {
  if (!existsSync(path) || /\.(?:test\.tsx?|md|tgz)$|^(?:server.generated|sdk.dist)$/.test(path)) return []
  if (!statSync(path).isDirectory()) return [path]
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesUnder(join(path, name)))
}

for (const name of process.argv.slice(2)) {
  const step = steps[name]
  const hash = createHash('sha256')
  for (const file of step.inputs.flatMap(filesUnder)) hash.update(file).update(readFileSync(file))
  const digest = hash.digest('hex')
  if (existsSync(step.stamp) && readFileSync(step.stamp, 'utf8') === digest) continue
  console.error(`${step.says}…`)
  rmSync(step.stamp, { force: true })
  step.run()
  mkdirSync(dirname(step.stamp), { recursive: true })
  writeFileSync(step.stamp, digest)
}
