openapi: 3.0.3
info:
  title: Outrider
  version: "1"
  description: Reads tiered Kafka logs from a sidecar's memory. api.md and semantics.md explain the answers.
  license: {name: Apache-2.0}
servers:
  - {url: "http://127.0.0.1:9480", description: "The data port, on TCP or as a Unix socket"}
security:
  - {}
  - token: []

paths:
  /v1/bucket:
    parameters:
      - $ref: "#/components/parameters/bucket"
      - $ref: "#/components/parameters/prefix"
    get:
      operationId: checkBucket
      summary: Whether the sidecar answers, takes the token, and reads this bucket and prefix
      responses:
        "200":
          description: It does. These are its own.
          content:
            application/json:
              schema:
                type: object
                required: [bucket, prefix, keys, ready, detail]
                properties:
                  bucket: {type: string}
                  prefix: {type: string}
                  keys: {type: object, additionalProperties: {type: string}}
                  ready: {type: boolean}
                  detail: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/proof:
    get:
      operationId: proveToken
      summary: Whether the sidecar has the caller's token, which neither sends
      security: []
      parameters:
        - {name: Outrider-Proof, in: header, required: true, description: The challenge, schema: {type: string}}
      responses:
        "204":
          description: It has.
          headers:
            Outrider-Proof: {required: true, description: The answer, schema: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /v1/logs/{topicAndId}/{partition}:
    parameters:
      - $ref: "#/components/parameters/bucket"
      - $ref: "#/components/parameters/prefix"
      - $ref: "#/components/parameters/topicAndId"
      - $ref: "#/components/parameters/partition"
    get:
      operationId: describeLog
      summary: The offsets and leader epochs that the bucket holds
      responses:
        "200":
          description: The log
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Log"}
        default: {$ref: "#/components/responses/Error"}

  /v1/logs/{topicAndId}/{partition}/fetch:
    parameters:
      - $ref: "#/components/parameters/bucket"
      - $ref: "#/components/parameters/prefix"
      - $ref: "#/components/parameters/topicAndId"
      - $ref: "#/components/parameters/partition"
    get:
      operationId: fetch
      summary: Record batches, from the one that holds or follows an offset
      parameters:
        - name: offset
          in: query
          required: true
          schema: {$ref: "#/components/schemas/Offset"}
        - name: maxBytes
          in: query
          description: The first batch is returned whole even if it is larger.
          schema: {type: integer, format: int64, minimum: 1, default: 1048576}
        - name: lastFetchedEpoch
          in: query
          description: The leader epoch of the caller's last batch, to detect a changed history.
          schema: {type: integer, format: int32, minimum: -1, default: -1}
        - name: onGap
          in: query
          description: With skip, a purged offset reads from the start offset.
          schema: {type: string, enum: [fail, skip], default: fail}
      responses:
        "200":
          description: Whole batches, each checked against its CRC
          headers:
            Outrider-Next-Offset: {$ref: "#/components/headers/NextOffset"}
            Outrider-Start-Offset: {$ref: "#/components/headers/Bound"}
            Outrider-Reconciled-Offset: {$ref: "#/components/headers/Bound"}
            Outrider-Gap: {$ref: "#/components/headers/Gap"}
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        "204":
          description: Nothing is tiered at or after the offset. Go on at the broker.
          headers:
            Outrider-Next-Offset: {$ref: "#/components/headers/NextOffset"}
            Outrider-Start-Offset: {$ref: "#/components/headers/Bound"}
            Outrider-Reconciled-Offset: {$ref: "#/components/headers/Bound"}
            Outrider-Gap: {$ref: "#/components/headers/Gap"}
        "409":
          description: The caller's history has left the log's. Truncate to endOffset. Or it means another bucket or prefix.
          content:
            application/json:
              schema:
                type: object
                required: [error, message]
                properties:
                  error: {type: string, enum: [diverged, wrong_bucket]}
                  message: {type: string}
                  epoch: {type: integer, format: int32, description: With diverged}
                  endOffset: {type: integer, format: int64, minimum: 0, description: With diverged}
                  bucket: {type: string, description: "With wrong_bucket, the sidecar's"}
                  prefix: {type: string, description: "With wrong_bucket, the sidecar's"}
        "410":
          description: Retention has removed the offset.
          content:
            application/json:
              schema:
                type: object
                required: [error, message, startOffset]
                properties:
                  error: {type: string, enum: [purged]}
                  message: {type: string}
                  startOffset: {$ref: "#/components/schemas/Offset"}
        default: {$ref: "#/components/responses/Error"}

  /v1/logs/{topicAndId}/{partition}/segments/{segment}:
    parameters:
      - $ref: "#/components/parameters/bucket"
      - $ref: "#/components/parameters/prefix"
      - $ref: "#/components/parameters/topicAndId"
      - $ref: "#/components/parameters/partition"
      - $ref: "#/components/parameters/segment"
    put:
      operationId: noticeUpload
      summary: A hint that the segment was uploaded
      responses:
        "204": {description: The sidecar will look at the bucket again.}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: noticeDeletion
      summary: A hint that the segment was deleted
      responses:
        "204": {description: The sidecar will look at the bucket again. It deletes nothing.}
        default: {$ref: "#/components/responses/Error"}

  /v1/logs/{topicAndId}/{partition}/segments/{segment}/log:
    parameters:
      - $ref: "#/components/parameters/bucket"
      - $ref: "#/components/parameters/prefix"
      - $ref: "#/components/parameters/topicAndId"
      - $ref: "#/components/parameters/partition"
      - $ref: "#/components/parameters/segment"
    get:
      operationId: readRange
      summary: Bytes of the original segment
      parameters:
        - name: Range
          in: header
          required: true
          schema: {type: string, pattern: '^bytes=\d+-\d*$'}
        - name: Outrider-Read-Ahead
          in: header
          description: With off, the read starts no prefetch, even if it follows another
          schema: {type: string, enum: ["on", "off"], default: "on"}
        - name: Outrider-Fetch
          in: header
          description: The number of the reader, and the first and last position of the fetch that this read is a part of
          schema: {type: string, pattern: '^\d+ \d+-\d+$'}
        - $ref: "#/components/parameters/deadline"
      responses:
        "206":
          description: At least one of the bytes, from the first on
          headers:
            Content-Range:
              required: true
              schema: {type: string, pattern: '^bytes \d+-\d+/\d+$'}
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Error"}

  /v1/logs/{topicAndId}/{partition}/segments/{segment}/indexes/{index}:
    parameters:
      - $ref: "#/components/parameters/bucket"
      - $ref: "#/components/parameters/prefix"
      - $ref: "#/components/parameters/topicAndId"
      - $ref: "#/components/parameters/partition"
      - $ref: "#/components/parameters/segment"
    get:
      operationId: readIndex
      summary: One of Kafka's index files
      parameters:
        - name: index
          in: path
          required: true
          schema: {type: string, enum: [offset, timestamp, transaction, producer-snapshot, leader-epoch]}
        - $ref: "#/components/parameters/deadline"
      responses:
        "200":
          description: The file, which may be empty
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Error"}

  /:
    servers: &admin
      - {url: "http://127.0.0.1:9481", description: "The admin port, which needs no token"}
    get:
      operationId: statusPage
      responses:
        "200": {description: "The status page: what limits replay, throughput, cost, memory, topics and streams", content: {text/html: {}}}
  /healthz:
    servers: *admin
    get:
      operationId: health
      responses:
        "200": {description: "The event loop runs, whatever the state of the store.", content: {text/plain: {}}}
  /readyz:
    servers: *admin
    get:
      operationId: readiness
      responses:
        "200": {description: "It can list, get and decrypt, or the bucket is empty. A second line may hold a notice.", content: {text/plain: {}}}
        "503": {description: "It cannot, or the sidecar is stopping.", content: {text/plain: {}}}
  /metrics:
    servers: *admin
    get:
      operationId: metrics
      responses:
        "200": {description: Prometheus metrics, content: {text/plain: {}}}
  /streams:
    servers: *admin
    get:
      operationId: streams
      responses:
        "200":
          description: The open fetch streams
          content:
            application/json:
              schema:
                type: array
                items: {$ref: "#/components/schemas/Stream"}

  /clients:
    servers: *admin
    get:
      operationId: clients
      responses:
        "200":
          description: The connections to the Kafka port that have logged in
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [address, clientId, sentBytes]
                  properties:
                    address: {type: string}
                    clientId: {type: string}
                    sentBytes: {type: integer, format: int64}

  /failures:
    servers: *admin
    get:
      operationId: failures
      responses:
        "200":
          description: The reads that have failed lately, by partition and cause
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [log, error, message, count, firstMillisAgo, lastMillisAgo]
                  properties:
                    log: {type: string}
                    error: {type: string}
                    message: {type: string}
                    count: {type: integer, format: int64}
                    firstMillisAgo: {type: integer, format: int64}
                    lastMillisAgo: {type: integer, format: int64}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed if the sidecar has http.token.file.}

  parameters:
    bucket:
      name: Outrider-Bucket
      in: header
      description: The bucket that the caller means, as percent-encoded UTF-8. Another than the sidecar's is refused.
      schema: {type: string}
    prefix:
      name: Outrider-Prefix
      in: header
      description: The same for the prefix. Left out beside Outrider-Bucket, it means the empty prefix.
      schema: {type: string}
    deadline:
      name: Outrider-Deadline-Ms
      in: header
      description: Answer within this many milliseconds, with a 503 if need be. The download goes on.
      schema: {type: integer, minimum: 1, maximum: 2147483647}
    topicAndId:
      name: topicAndId
      in: path
      required: true
      description: The topic, a dash, and the topic's id
      schema: {type: string, pattern: '^[A-Za-z0-9._-]{1,249}-[A-Za-z0-9_-]{22}$'}
    partition:
      name: partition
      in: path
      required: true
      schema: {type: integer, format: int32, minimum: 0}
    segment:
      name: segment
      in: path
      required: true
      description: The start offset in 20 digits, a dash, and the segment's id
      schema: {type: string, pattern: '^\d{20}-[A-Za-z0-9_-]{22}$'}

  headers:
    NextOffset:
      description: The offset to ask for next
      required: true
      schema: {$ref: "#/components/schemas/Offset"}
    Bound:
      description: As in the log's description, and left out where that has null
      schema: {$ref: "#/components/schemas/Offset"}
    Gap:
      description: The first and last purged offsets that onGap=skip passed over
      schema: {type: string, pattern: '^\d+-\d+$'}

  responses:
    Error:
      description: >-
        400 bad_request; 401 unauthorized; 404 no_such_segment, no_such_index or no_such_route; 405 method_not_allowed;
        409 wrong_bucket; 429 out_of_turn; 500 internal; 501 unsupported; 502 corrupt; 503 missing_extent, store_unavailable or overloaded;
        507 too_large
      headers:
        Retry-After:
          description: Seconds, with every 503
          schema: {type: integer}
      content:
        application/json:
          schema:
            type: object
            required: [error, message]
            properties:
              error:
                type: string
                enum: [bad_request, unauthorized, no_such_segment, no_such_index, no_such_route, method_not_allowed,
                  wrong_bucket, out_of_turn, internal, unsupported, corrupt, missing_extent, store_unavailable, overloaded, too_large]
              message: {type: string}
              reason: {type: string, enum: [slow, throttled, refused], description: With store_unavailable}
              bucket: {type: string, description: "With wrong_bucket, the sidecar's"}
              prefix: {type: string, description: "With wrong_bucket, the sidecar's"}
              firstOffset: {type: integer, format: int64, description: "With missing_extent or corrupt, the first offset that is lost"}
              lastOffset: {type: integer, format: int64, description: "With missing_extent or corrupt, the last offset that is lost"}
              nextOffset: {type: integer, format: int64, description: "With corrupt, the first offset after the damage that fetch can read"}
              consumerOffset: {type: integer, format: int64, description: "With corrupt, the first offset after the damage that a Kafka consumer can read"}
              certain: {type: boolean, description: "With corrupt, false if the search for a sound batch gave up, so that some of the lost offsets may be readable"}

  schemas:
    Offset: {type: integer, format: int64, minimum: 0}
    Log:
      type: object
      required: [startOffset, reconciledOffset, holes, leaderEpochs]
      properties:
        startOffset: {type: integer, format: int64, nullable: true}
        reconciledOffset: {type: integer, format: int64, nullable: true}
        holes:
          type: array
          items:
            type: object
            required: [firstOffset, lastOffset]
            properties:
              firstOffset: {$ref: "#/components/schemas/Offset"}
              lastOffset: {$ref: "#/components/schemas/Offset"}
        leaderEpochs:
          type: array
          items:
            type: object
            required: [epoch, startOffset]
            properties:
              epoch: {type: integer, format: int32}
              startOffset: {$ref: "#/components/schemas/Offset"}
    Stream:
      type: object
      required: [log, segment, position, windowBytes, consumedBytes, readyBytes, inFlightBytes, drainBytesPerSecond, idleMillis]
      properties:
        log: {type: string}
        segment: {type: string}
        position: {type: integer, format: int64, description: Where in the segment its reader is}
        windowBytes: {type: integer, format: int64, description: How far ahead it may download}
        consumedBytes: {type: integer, format: int64, description: How far its reader has come}
        readyBytes: {type: integer, format: int64, description: Ahead of the reader and in memory}
        inFlightBytes: {type: integer, format: int64, description: Ahead of the reader and on their way}
        drainBytesPerSecond: {type: integer, format: int64}
        idleMillis: {type: integer, format: int64}
