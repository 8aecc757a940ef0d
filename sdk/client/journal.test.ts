import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Browser, chromium } from '@playwright/test'
import { build } from 'esbuild'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import playwright from '../../playwright.config.ts'
import { journalBehaviour } from '../../test/journal-behaviour.ts'
import { fileJournal } from '../system/file-journal.ts'
import { type Json, memoryJournal } from './journal.ts'

const behaviours = Object.entries(journalBehaviour)

describe('a journal in memory', () => {
  test.each(behaviours)('%s', async (_name, behaviour) => {
    const journal = memoryJournal()
    await behaviour(() => journal)
  })
})

describe('a journal on disk', () => {
  test.each(behaviours)('%s', async (_name, behaviour) => {
    const folder = mkdtempSync(join(tmpdir(), 'farebox-journal-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    await behaviour(() => fileJournal<Json>(folder))
  })
})

describe('a journal in Chromium', () => {
  let browser: Browser
  let script = ''

  beforeAll(async () => {
    const contents = `export * from '../index.ts'; export * from '../../test/journal-behaviour.ts'`
    const stdin = { contents, resolveDir: import.meta.dirname }
    const { outputFiles } = await build({ stdin, bundle: true, write: false, globalName: 'sdk' })
    script = outputFiles[0]?.text ?? ''
    browser = await chromium.launch(playwright.use?.launchOptions)
  })
  afterAll(() => browser.close())

  test('behaves as the others do, in a bundle of the whole browser entry', async () => {
    const page = await browser.newPage()
    await page.route('**/*', (route) => route.fulfill({ contentType: 'text/html', body: '' }))
    await page.goto('http://localhost/')
    await page.addScriptTag({ content: script })
    const passed = await page.evaluate(`Promise.all(Object.entries(sdk.journalBehaviour).map(
      ([name, behaviour]) => behaviour(() => sdk.browserJournal(name)).then(() => name)))`)
    expect(passed).toEqual(Object.keys(journalBehaviour))
  })
})
