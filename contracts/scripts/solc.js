#!/usr/bin/env node
// Stands in for the solc binary, so that forge compiles with the npm package and downloads nothing.
import { text } from 'node:stream/consumers'

if (process.argv.includes('--version')) {
  const { default: manifest } = await import('solc/package.json', { with: { type: 'json' } })
  console.log(
    `solc, the solidity compiler commandline interface\nVersion: ${manifest.version}+commit.00000000`,
  )
} else {
  const { default: solc } = await import('solc')
  process.stdout.write(solc.compile(await text(process.stdin)))
}
