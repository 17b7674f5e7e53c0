components:
  schemas:
    v1.BeforeCordonRequest:
      description: BeforeCordonRequest is the request of the BeforeCordon hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        nodeName:
          description: nodeName is the name of the Node.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        taints:
          description: taints are those that the Node has now.
          items:
            $ref: '#/components/schemas/v1.Taint'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - nodeName
      type: object
    v1.BeforeCordonResponse:
      description: BeforeCordonResponse is the response of the BeforeCordon hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1.Taint:
      properties:
        effect:
          type: string
        key:
          type: string
        timeAdded:
          $ref: '#/components/schemas/v1.Time'
        value:
          type: string
      required:
      - key
      - effect
      type: object
    v1.Time:
      format: date-time
      type: string
    v1alpha1.BeforeCordonRequest:
      description: BeforeCordonRequest is the request of the BeforeCordon hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        node:
          description: node is the name of the Node.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - node
      type: object
    v1alpha1.BeforeCordonResponse:
      description: BeforeCordonResponse is the response of the BeforeCordon hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1beta1.BeforeCordonRequest:
      description: BeforeCordonRequest is the request of the BeforeCordon hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        nodeName:
          description: nodeName is the name of the Node.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - nodeName
      type: object
    v1beta1.BeforeCordonResponse:
      description: BeforeCordonResponse is the response of the BeforeCordon hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
info:
  title: Node maintenance hooks
  version: v1.2.0
openapi: 3.0.0
paths:
  /hooks.maintenance.example.com/v1/beforecordon/{name}:
    post:
      description: Blocking keeps the Node schedulable, for example until there is
        spare capacity.
      operationId: hooks.maintenance.example.com.v1.BeforeCordon
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1.BeforeCordonRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1.BeforeCordonResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called before a Node is cordoned for maintenance.
      tags:
      - Maintenance Hooks
      x-runtime-hook: BeforeCordon
  /hooks.maintenance.example.com/v1alpha1/beforecordon/{name}:
    post:
      deprecated: true
      description: |-
        hooks.maintenance.example.com/v1alpha1 BeforeCordon is deprecated since v1.2.0: use v1; it may be removed in v1.2 or later, but not before 2026-09-01.

        Blocking keeps the Node schedulable, for example until there is spare capacity.
      operationId: hooks.maintenance.example.com.v1alpha1.BeforeCordon
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.BeforeCordonRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.BeforeCordonResponse'
          description: The answer, whether its status is Success or Failure.
          headers:
            Warning:
              description: Code 299 with the deprecation notice, from servers built
                on this SDK.
              schema:
                type: string
      summary: Called before a Node is cordoned for maintenance.
      tags:
      - Maintenance Hooks
      x-runtime-deprecation:
        date: "2026-09-01"
        release: v1.2.0
        replacement: v1
      x-runtime-hook: BeforeCordon
  /hooks.maintenance.example.com/v1beta1/beforecordon/{name}:
    post:
      description: Blocking keeps the Node schedulable, for example until there is
        spare capacity.
      operationId: hooks.maintenance.example.com.v1beta1.BeforeCordon
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1beta1.BeforeCordonRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1beta1.BeforeCordonResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called before a Node is cordoned for maintenance.
      tags:
      - Maintenance Hooks
      x-runtime-hook: BeforeCordon
