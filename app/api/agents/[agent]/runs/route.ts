import { handleRuns } from '../../../../../server/agents/http.ts'
import { resources } from '../../../../../server/context.ts'

export async function POST(
  request: Request,
  { params }: { params: Promise<{ agent: string }> },
): Promise<Response> {
  return handleRuns(request, resources(), await params)
}
