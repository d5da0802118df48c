openapi: 3.0.3
info:
  title: Pinion
  version: "1"
  description: >
    One simulation, behind `pinion serve MODEL`. It starts paused. Steps, runs, sets and writes take
    effect in the order in which they arrive. Reads, `status`, `stop` and `reset` wait for none of
    them.
security:
  - {}
  - token: []

paths:
  /api/status:
    get:
      operationId: getStatus
      summary: The time, and whether it is stepping
      responses: &status
        "200":
          description: The status, once the request has taken effect
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: &error {$ref: "#/components/responses/Error"}
  /api/step:
    post:
      operationId: step
      summary: Takes steps
      description: >
        The answer has the time reached. That is earlier than asked for after a `stop` or a `reset`,
        or if a sensor ends. A client that hangs up cancels its steps.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                count: {type: integer, format: int64, minimum: 0, maximum: 1000000000000, default: 1}
      responses: *status
  /api/run:
    post:
      operationId: run
      summary: Starts stepping in the background
      responses: *status
  /api/stop:
    post:
      operationId: stop
      summary: Ends the run, and every client's pending steps
      responses: *status
  /api/reset:
    post:
      operationId: reset
      summary: Stops, and returns to time 0 with the present params
      responses: *status

  /api/params/{name}:
    parameters: [&name {$ref: "#/components/parameters/Name"}]
    put:
      operationId: setParam
      summary: Changes a param
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [value]
              properties:
                value: {$ref: "#/components/schemas/Value"}
      responses: *status

  /api/fields:
    get:
      operationId: getFields
      summary: The params, states, sensors and probes
      responses:
        "200":
          description: In the order of their declarations
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Field"}}
        default: *error
  /api/fields/{name}.npy:
    parameters: [*name, &index {$ref: "#/components/parameters/Index"}]
    get:
      operationId: getNpy
      summary: A field at one time, as a NumPy file
      responses:
        "200":
          description: Indexed [field axes..., tensor axes...]
          headers: &time
            Pinion-Time:
              description: The time of the snapshot
              schema: {type: integer, format: int64}
          content: {application/octet-stream: {schema: &bytes {type: string, format: binary}}}
        default: *error
  /api/fields/{name}.json:
    parameters: [*name, *index]
    get:
      operationId: getJson
      summary: A field at one time, of at most 4,194,304 real numbers
      responses:
        "200":
          description: The digits read back exactly
          headers: *time
          content: {application/json: {schema: {$ref: "#/components/schemas/Snapshot"}}}
        default: *error
  /api/fields/{name}.png:
    parameters: [*name, *index]
    get:
      operationId: getPng
      summary: A field at one time, as a picture
      description: >
        Colours and 3-vectors give RGB, and other vectors and complex numbers their magnitude. Of a
        3-D field it shows the middle of axis 0, unless the index picks a slice.
      parameters:
        - name: colormap
          in: query
          schema:
            type: string
            enum: [gray, viridis, magma, inferno, coolwarm, twilight]
            default: gray
        - name: range
          in: query
          description: The values at the ends of the map. Without it, the picture's own.
          example: "0,0.5"
          schema: {type: string}
      responses:
        "200":
          description: A pixel for each point
          headers: *time
          content: {image/png: {schema: *bytes}}
        default: *error
  /api/fields/{name}/summary:
    parameters: [*name, *index]
    get:
      operationId: getSummary
      summary: A field's extremes, and where it is not finite
      description: >
        The server reads every point that the index picks, in bands of 4,194,304 real numbers. If
        the simulation steps meanwhile, the bands are from different times.
      parameters:
        - name: reals
          in: query
          description: >
            A position or START:STOP among the real numbers of a point, in C order; by default all.
            The point's level is that one number, or the Euclidean norm of several.
          example: "0:2"
          schema: {type: string}
      responses:
        "200":
          description: The summary
          content: {application/json: {schema: {$ref: "#/components/schemas/Summary"}}}
        default: *error
  /api/record:
    post:
      operationId: record
      summary: Records small fields at every step, for a limited time
      description: >
        A field may have 1,024 real numbers, and all recorded fields together 4,096. A later request
        can lengthen a recording, but not shorten it. Fields that were started together end together.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                fields: {type: array, items: {type: string}, default: []}
                seconds: {type: integer, minimum: 0, maximum: 1000000000, default: 60}
      responses:
        "200":
          description: All fields that are being recorded, for any client
          content:
            application/json:
              schema:
                type: object
                properties:
                  fields: {type: array, items: {type: string}}
        default: *error
  /api/fields/{name}/history:
    parameters: [*name]
    get:
      operationId: getHistory
      summary: A recorded field's least and greatest values, in at most 1,024 intervals of steps
      parameters:
        - name: reals
          in: query
          description: A position or START:STOP among all real numbers of the field, in C order
          example: "4:6"
          schema: {type: string}
      responses:
        "200":
          description: The lists are empty if nothing has been recorded
          content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}
        default: *error
  /api/fields/{name}:
    parameters: [*name]
    put:
      operationId: writeField
      summary: Replaces a state or a sensor
      requestBody:
        required: true
        description: >
          A `.npy` file of the field's shape, of at most 1 MiB and 8 bytes for each real number.
          Colours are in [0, 1], or else `uint8`.
        content: {application/octet-stream: {schema: *bytes}}
      responses: *status
  /api/fields/{name}/paint:
    parameters: [*name]
    post:
      operationId: paint
      summary: Writes one value round some points of a state or a sensor
      description: A stroke may cover 4,194,304 numbers, in 8,192 runs along the last axis.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [points, radius, value]
              properties:
                points:
                  description: Centres within the field, each with a position for every axis
                  type: array
                  minItems: 1
                  maxItems: 1024
                  items: {$ref: "#/components/schemas/Integers"}
                radius:
                  description: In points, for all axes or for each. 0 is the centre alone.
                  oneOf: [{type: integer, minimum: 0}, {$ref: "#/components/schemas/Integers"}]
                value: {$ref: "#/components/schemas/Value"}
      responses: *status

  /api/metadata:
    get:
      operationId: getMetadata
      summary: The axes, the clock, an ensemble's members, and the fields' units
      responses:
        "200":
          description: What the model declares
          content: {application/json: {schema: {$ref: "#/components/schemas/Metadata"}}}
        default: *error
  /api/graph:
    get:
      operationId: getGraph
      summary: The optimized circuit
      responses:
        "200":
          description: Its first fields and, if there are more, only the kernels next to those
          content: {application/json: {schema: {$ref: "#/components/schemas/Graph"}}}
        default: *error
  /api/colormaps:
    get:
      operationId: getColormaps
      summary: The colour maps
      responses:
        "200":
          description: Each has 256 colours, as R, G, B, R, G, B...
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  properties:
                    name: {type: string}
                    rgb: {$ref: "#/components/schemas/Integers"}
        default: *error

  /metrics:
    get:
      operationId: getMetrics
      summary: Steps, step time, device memory and errors
      responses:
        "200":
          description: Prometheus's text format
          content: {text/plain: {schema: {type: string}}}
        default: *error
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the server is alive, even if its simulation has failed
      security: []
      responses:
        "200":
          description: It is
          content: {text/plain: {schema: {type: string}}}
        default: *error
  /openapi.yaml:
    get:
      operationId: getDescription
      summary: This file
      security: []
      responses:
        "200":
          description: OpenAPI
          content: {application/yaml: {schema: {type: string}}}
        default: *error
  /:
    get:
      operationId: getViewer
      summary: The viewer
      responses:
        "200":
          description: A page
          content: {text/html: {schema: {type: string}}}
        default: *error

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Needed if the server was started with one
  parameters:
    Name: {name: name, in: path, required: true, schema: {type: string}}
    Index:
      name: index
      in: query
      description: >
        A part of the field's axes, written as in NumPy with positive steps. The device picks the
        points.
      example: "10,::4,-64:"
      schema: {type: string}
  responses:
    Error:
      description: >
        400 a bad request, 401 no valid token, 403 a foreign host or origin, 404 no such route or
        field, 405 a wrong method, 408 an unfinished body, 411 a chunked body, 413 too long a body,
        415 a compressed body, 500 a failed simulation, 503 too busy or shutting down
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string}
  schemas:
    Integers: {type: array, items: {type: integer, format: int64, minimum: 0}}
    Value:
      description: >
        A number, or nested lists of them. A complex number is [real, imaginary]. In an answer, NaN
        and the infinities are null.
    Status:
      type: object
      properties:
        time: {type: integer, format: int64}
        running: {type: boolean, description: It steps in the background}
        stepping: {type: boolean, description: A request for steps is under way}
        cancelled: {type: boolean, description: A stop has cut short the request that this status answers}
        ended: {type: boolean, description: A sensor has no more frames}
        failure: {type: string, nullable: true, description: Why it needs a reset}
        steps_per_second: {type: number, description: "By the wall clock; 0 after a second of rest"}
        revision: {type: integer, format: int64, description: "Counts resets, sets and writes"}
        devices: {type: array, items: {type: string}}
        device_bytes: {type: integer, format: int64}
        precision: {type: string, enum: [f32, f64]}
        model: {type: string, description: The name of the model's file}
        version: {type: string}
    Field:
      type: object
      properties:
        name: {type: string}
        role: {type: string, enum: [param, state, sensor, probe]}
        shape: {$ref: "#/components/schemas/Integers"}
        tensor: {$ref: "#/components/schemas/Integers"}
        element: {type: string, enum: [real, complex, color]}
    Snapshot:
      type: object
      properties:
        name: {type: string}
        time: {type: integer, format: int64}
        shape: {$ref: "#/components/schemas/Integers"}
        value: {$ref: "#/components/schemas/Value"}
    Summary:
      type: object
      properties:
        name: {type: string}
        first_time: {type: integer, format: int64, description: The time of the first band}
        last_time: {type: integer, format: int64, description: The time of the last band}
        nan: {type: integer, format: int64, description: Counts all real numbers of each point}
        infinite: {type: integer, format: int64, description: Counts all real numbers of each point}
        first_not_finite:
          description: The position in the field of the first point with a NaN or an infinity
          type: array
          nullable: true
          items: {type: integer, format: int64}
        low: {type: number, nullable: true, description: The least finite level}
        high: {type: number, nullable: true, description: The greatest finite level}
        least_positive: {type: number, nullable: true, description: The least finite level above 0}
        not_positive: {type: integer, format: int64, description: Counts finite levels of 0 or less}
    History:
      type: object
      description: >
        Interval k covers every step from first[k] to last[k]. Steps that lie in no interval were
        not recorded.
      properties:
        name: {type: string}
        recording: {type: boolean}
        first: {$ref: "#/components/schemas/Integers"}
        last: {$ref: "#/components/schemas/Integers"}
        series:
          type: array
          description: One for each real number. An end is null if no value in the interval is finite.
          items:
            type: object
            properties:
              low: {type: array, items: {type: number, nullable: true}}
              high: {type: array, items: {type: number, nullable: true}}
              not_finite: {$ref: "#/components/schemas/Integers"}
    Axis:
      type: object
      properties:
        name: {type: string}
        units: {type: string}
        values:
          description: Null if there are more than 1,048,576
          type: array
          nullable: true
          items: {type: number}
    Metadata:
      type: object
      properties:
        axes: {type: array, items: {$ref: "#/components/schemas/Axis"}}
        clock:
          type: object
          nullable: true
          properties:
            name: {type: string, description: The field that gives the physical time}
            units: {type: string}
        members:
          type: object
          nullable: true
          properties:
            count: {type: integer, format: int64}
            sweeps:
              type: array
              description: Each swept param, with its value in each member
              items: {$ref: "#/components/schemas/Axis"}
        fields:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              axes:
                type: array
                description: For each axis, the name of a declared axis, "(member)", or ""
                items: {type: string}
              units: {type: string}
              long_name: {type: string}
    Graph:
      type: object
      properties:
        fields: {type: array, items: {$ref: "#/components/schemas/Field"}}
        kernels:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              phase: {type: string}
              values: {type: array, items: {type: string}, description: The names fused in it}
              lines: {type: string, description: Where they are in the model}
              on_host: {type: boolean}
        edges:
          type: array
          description: The nodes are numbered, first the fields and then the kernels
          items:
            type: object
            properties:
              from: {type: integer}
              to: {type: integer}
              feedback: {type: boolean, description: It carries a state's next value}
        max_fields: {type: integer, description: The switch max-layout-probed-fields}
