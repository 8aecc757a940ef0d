import * as diff from 'diff'

export function diffText({
  before,
  after,
  context,
}: {
  before: string
  after: string
  context: number
}): string {
  return diff.createTwoFilesPatch('before', 'after', before, after, undefined, undefined, {
    context,
    headerOptions: diff.FILE_HEADERS_ONLY,
  })
}

export function applyPatch({ text, patch }: { text: string; patch: string }): string {
  if (!/^(@@|---) /m.test(patch)) throw new Error('the patch is not a unified diff')
  const patched = diff.applyPatch(text, patch)
  if (patched === false) throw new Error('the patch does not fit this text')
  return patched
}
