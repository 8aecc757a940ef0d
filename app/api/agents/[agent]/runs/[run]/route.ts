import { handleRuns } from '../../../../../../server/agents/http.ts'
import { resources } from '../../../../../../server/context.ts'

type Params = Promise<{ agent: string; run: string }>

export async function GET(request: Request, { params }: { params: Params }): Promise<Response> {
  return handleRuns(request, resources(), await params)
}
