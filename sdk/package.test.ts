import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import root from '../package.json' with { type: 'json' }
import { temporaryHome } from '../test/buyer.ts'
import sdk from './package.json' with { type: 'json' }

test('the SDK builds and loads with only the packages that it declares, at the versions that are tested', () => {
  expect(root).toMatchObject({ version: sdk.version, dependencies: sdk.dependencies })
  const project = temporaryHome()
  const installed = join(project, 'node_modules', sdk.name)
  execFileSync(process.execPath, [
    'node_modules/typescript/bin/tsc',
    '-p',
    'sdk/tsconfig.build.json',
    '--outDir',
    join(installed, 'dist'),
  ])
  fs.copyFileSync('sdk/package.json', join(installed, 'package.json'))
  for (const name of Object.keys(sdk.dependencies)) {
    const link = join(project, 'node_modules', name)
    fs.mkdirSync(join(link, '..'), { recursive: true })
    fs.symlinkSync(resolve('node_modules', name), link, 'junction')
  }
  const script = `
    import { Amount, createClient } from '@farebox/sdk'
    import { loadNativeCrypto } from '@farebox/sdk/node'
    const { signSchnorr } = await loadNativeCrypto()
    console.log(Amount.format(2000n), typeof createClient, signSchnorr(new Uint8Array(32), new Uint8Array(32).fill(1)).length)`
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], {
    cwd: project,
    encoding: 'utf8',
  })
  expect(output).toBe('$0.002 function 64\n')
})
