openapi: 3.0.3
info:
  title: Library
  description: Books, shelves and covers.
  version: 2024-01-01
servers:
  - url: /{version}
    variables:
      version: { default: v1 }
security:
  - apiKey: []
paths:
  /books:
    get:
      operationId: listBooks
      summary: Finds books.
      parameters:
        - $ref: "#/components/parameters/Limit"
        - { name: tag, in: query, schema: { type: array, items: { type: string } } }
        - { name: ids, in: query, style: pipeDelimited, explode: false, schema: { type: array } }
        - { name: filter, in: query, style: deepObject, schema: { type: object } }
        - { name: extra, in: query, schema: { type: object, additionalProperties: true } }
        - { name: X-Trace, in: header, schema: { type: string } }
        - { name: api_key, in: query, schema: { type: string } }
      responses: &ok
        200:
          description: OK
          content:
            application/json: {}
    post:
      operationId: addBook
      security:
        - bearer: []
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Book" }
      responses: *ok
  /books/export:
    get: { operationId: exportBooks, responses: *ok }
  /books/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    get: { operationId: getBook, responses: *ok }
  /books/{id}/cover:
    get:
      responses:
        200:
          description: The cover.
          content:
            image/png: {}
  /loans:
    post:
      operationId: lend
      security:
        - basic: []
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { type: object }
      responses: *ok
components:
  securitySchemes:
    apiKey: { type: apiKey, in: query, name: api_key }
    bearer: { type: http, scheme: bearer }
    basic: { type: http, scheme: basic }
  parameters:
    Limit:
      { name: limit, in: query, example: 5, schema: { type: integer, minimum: 0, exclusiveMinimum: true } }
  schemas:
    Book:
      type: object
      required: [id, title]
      properties:
        id: { type: string, readOnly: true }
        title: { type: string }
        published: { type: string, nullable: true, example: 1922-02-02 }
        sequel: { $ref: "#/components/schemas/Book" }
