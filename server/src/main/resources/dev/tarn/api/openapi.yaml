openapi: 3.0.3
info:
  title: Tarn management API
  version: "1"
  license: {name: Apache-2.0}
  description: |
    What the Iceberg REST protocol under /v1/ does not cover. Objects are named
    catalog.namespace.table, with any part in backticks where it needs them.
    Ids are strings, because they do not fit a JavaScript number.
security: [{bearer: []}, {basic: []}]
paths:
  /api/v1/openapi.yaml:
    get:
      operationId: describe-api
      summary: This description.
      security: []
      responses: {"200": {description: YAML.}}
  /api/v1/sign-in:
    get:
      operationId: sign-in-options
      summary: The OIDC providers that people can sign in with.
      security: []
      responses: {"200": {description: "`providers`, each with name, issuer, client-id and scope."}}
  /api/v1/whoami:
    get:
      operationId: whoami
      summary: The caller.
      responses: {"200": {description: "name, administrator, roles and server."}, default: {$ref: "#/components/responses/Error"}}

  /api/v1/catalogs:
    get:
      operationId: list-catalogs
      summary: The catalogs that the caller can see.
      responses:
        "200":
          description: The catalogs.
          content: {application/json: {schema: {properties: {catalogs: {type: array, items: {$ref: "#/components/schemas/Catalog"}}}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: create-catalog
      summary: Create a catalog. For server administrators.
      requestBody:
        content:
          application/json:
            schema:
              required: [name, location]
              properties: {name: {type: string}, location: {type: string}, settings: {$ref: "#/components/schemas/Texts"}}
      responses: {"201": {$ref: "#/components/responses/Catalog"}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/catalogs/{catalog}:
    parameters: [{name: catalog, in: path, required: true, schema: {type: string}}]
    get:
      operationId: show-catalog
      summary: A catalog. Its settings take describe.
      responses: {"200": {$ref: "#/components/responses/Catalog"}, default: {$ref: "#/components/responses/Error"}}
    post:
      operationId: alter-catalog
      summary: Set and remove settings. For server administrators.
      requestBody:
        content:
          application/json:
            schema: {properties: {set: {$ref: "#/components/schemas/Texts"}, unset: {type: array, items: {type: string}}}}
      responses: {"200": {$ref: "#/components/responses/Catalog"}, default: {$ref: "#/components/responses/Error"}}
    delete:
      operationId: drop-catalog
      summary: Drop an empty catalog. For server administrators.
      parameters: [{name: force, in: query, description: Give up its dropped tables., schema: {type: boolean}}]
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/catalogs/{catalog}/check:
    parameters: [{name: catalog, in: path, required: true, schema: {type: string}}]
    post:
      operationId: check-catalog
      summary: Try the catalog's storage. A step that fails is in the reply, which is still 200. For server administrators.
      responses: {"200": {$ref: "#/components/responses/Catalog"}, default: {$ref: "#/components/responses/Error"}}

  /api/v1/tables/{table}/history:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: table-history
      summary: What each snapshot did, oldest first. Takes describe.
      responses:
        "200":
          description: The snapshots.
          content: {application/json: {schema: {properties: {snapshots: {type: array, items: {$ref: "#/components/schemas/Snapshot"}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tables/{table}/rollback:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: plan-rollback
      summary: What a rollback would do. Takes write.
      parameters: [{name: to, in: query, required: true, description: "A snapshot's id, a tag or a branch.", schema: {type: string}}]
      responses:
        "200": {description: "`from` and `to`, each a Snapshot, and `undone`: how many of main's snapshots it leaves out."}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: rollback-table
      summary: Point the main branch at another snapshot. Takes write.
      requestBody:
        content:
          application/json:
            schema:
              required: [to]
              properties:
                to: {type: string, description: "A snapshot's id, a tag or a branch."}
                from: {type: string, description: "A snapshot's id. If main is no longer there, the reply is 409."}
      responses:
        "200": {description: "What it did, as the GET puts it."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tables/{table}/upgrade:
    parameters: [{$ref: "#/components/parameters/table"}]
    get:
      operationId: plan-upgrade
      summary: How the table's recent clients would fare with format V3. Takes alter.
      responses:
        "200": {description: "`format-version`; `rejection`, if an upgrade without force would fail; and `clients`, each with client, support (too_old, reads_only, unverified, unknown or ready), last-seen and, for a caller who holds grant, principals."}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: upgrade-table
      summary: Upgrade a table to format V3, for good. Takes alter.
      requestBody:
        content: {application/json: {schema: {properties: {force: {type: boolean, description: Upgrade even if that breaks a recent client.}}}}}
      responses:
        "200": {description: "The table before the upgrade, as the GET puts it."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/console-links:
    post:
      operationId: create-console-link
      summary: A link that signs the caller in to the web console, once, within 10 minutes.
      responses:
        "201": {description: "`url`."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/dropped-tables:
    get:
      operationId: list-dropped-tables
      summary: The tables that can be restored, last dropped first.
      parameters: [{name: in, in: query, required: true, description: A catalog or namespace., schema: {type: string}}]
      responses:
        "200": {description: "`tables`, each with name, id, dropped-at, restorable-until and purge."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/dropped-tables/undrop:
    post:
      operationId: undrop-table
      summary: Restore a dropped table. Takes drop on it, and create where it goes.
      requestBody:
        content:
          application/json:
            schema:
              required: [table]
              properties:
                table: {type: string}
                id: {type: string, description: Which of several with that name. Without it the last dropped.}
                to: {type: string, description: "A new full name, or a new last part."}
      responses: {"200": {description: The table's name.}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/dropped-tables/purge:
    post:
      operationId: purge-dropped-table
      summary: Delete a dropped table's files now. Takes admin on it.
      requestBody:
        content:
          application/json:
            schema:
              required: [table]
              properties:
                table: {type: string}
                id: {type: string, description: Which of several with that name. Without it the last dropped.}
      responses: {"202": {description: The job.}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/imports:
    get:
      operationId: list-imports
      summary: The tables and views that are imported and not adopted yet.
      parameters: [{name: in, in: query, required: true, description: "A catalog, namespace, table or view.", schema: {type: string}}]
      responses:
        "200": {description: "`imports`, each with name, kind and metadata-location."}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: import
      summary: Import one namespace, table or view, or catch it up. Takes admin on the catalog.
      requestBody:
        content:
          application/json:
            schema:
              required: [name]
              properties:
                name: {type: string}
                metadata-location: {type: string, description: Left out for a namespace.}
                properties: {type: object, additionalProperties: {type: string}, description: Those of a new namespace.}
                dry-run: {type: boolean}
                adopt: {type: boolean}
      responses:
        "200": {description: "Its name, its kind, and the outcome: imported, updated, adopted or unchanged."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/imports/adopt:
    post:
      operationId: adopt
      summary: Make Tarn the owner of all that is imported under a name, or of none. Takes admin on the catalog.
      requestBody:
        content:
          application/json:
            schema:
              required: [name]
              properties:
                name: {type: string}
                force: {type: boolean, description: Even if storage holds a later version.}
      responses:
        "200": {description: "`adopted`, each with name, kind and metadata-location."}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/principals:
    get:
      operationId: list-principals
      summary: Up to 1,000 principals. This and all routes for principals, keys, roles and providers are for server administrators.
      parameters: [{$ref: "#/components/parameters/after"}]
      responses: {"200": {description: "`principals`, and `next` to pass as after."}, default: {$ref: "#/components/responses/Error"}}
    post:
      operationId: create-principal
      summary: Create a principal, with no key yet.
      requestBody: {$ref: "#/components/requestBodies/Name"}
      responses: {"201": {$ref: "#/components/responses/Principal"}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/principals/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: show-principal
      summary: A principal.
      responses: {"200": {$ref: "#/components/responses/Principal"}, default: {$ref: "#/components/responses/Error"}}
    post:
      operationId: alter-principal
      summary: Disable or enable a principal.
      requestBody: {$ref: "#/components/requestBodies/Switch"}
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
    delete:
      operationId: delete-principal
      summary: Delete a principal with its keys and grants.
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/principals/{name}/keys:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: list-keys
      summary: A principal's keys, without their secrets.
      responses:
        "200": {description: "`keys`, each with key-id, type, disabled, created-at, expires-at and last-used-at."}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: create-key
      summary: Create a key. Only this reply holds its secret.
      requestBody:
        content:
          application/json:
            schema:
              properties:
                type: {type: string, enum: [secret, sigv4, google], default: secret}
                expires-at: {type: string, format: date-time}
      responses:
        "201": {description: "principal and key-id; then by type credential, access-key-id and secret-access-key, or service-account."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/keys/{key}:
    parameters: [{name: key, in: path, required: true, schema: {type: string}}]
    post:
      operationId: alter-key
      summary: Disable or enable a key.
      requestBody: {$ref: "#/components/requestBodies/Switch"}
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
    delete:
      operationId: delete-key
      summary: Delete a key.
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}

  /api/v1/roles:
    get:
      operationId: list-roles
      summary: Up to 1,000 roles.
      parameters: [{$ref: "#/components/parameters/after"}]
      responses: {"200": {description: "`roles`, and `next` to pass as after."}, default: {$ref: "#/components/responses/Error"}}
    post:
      operationId: create-role
      summary: Create a role.
      requestBody: {$ref: "#/components/requestBodies/Name"}
      responses: {"201": {description: name and created-at.}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/roles/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: show-role
      summary: A role.
      responses: {"200": {description: "name, created-at and members."}, default: {$ref: "#/components/responses/Error"}}
    delete:
      operationId: delete-role
      summary: Delete a role with its grants.
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/roles/{name}/members/{member}:
    parameters: [{$ref: "#/components/parameters/name"}, {name: member, in: path, required: true, schema: {type: string}}]
    put:
      operationId: join-role
      summary: Add a principal to a role.
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
    delete:
      operationId: leave-role
      summary: Remove a principal from a role.
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}

  /api/v1/providers:
    get:
      operationId: list-providers
      summary: The OIDC providers.
      responses:
        "200": {description: "`providers`, each with name, issuer, settings and the roles of its groups."}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: add-provider
      summary: Accept a provider's tokens.
      requestBody:
        content:
          application/json:
            schema:
              required: [name, issuer, settings]
              properties:
                name: {type: string}
                issuer: {type: string}
                settings:
                  description: audience, and any of client-id, client-secret, device-client-id, device-client-secret, scope, groups-claim, name-claim, jwks-uri, jwks (JSON), ca-certificates (PEM) and token-file.
                  additionalProperties: {type: string}
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/providers/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: alter-provider
      summary: Change a provider's settings. An empty value removes one.
      requestBody:
        content: {application/json: {schema: {required: [settings], properties: {settings: {additionalProperties: {type: string}}}}}}
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
    delete:
      operationId: remove-provider
      summary: Stop accepting a provider's tokens.
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/providers/{name}/groups/{group}/roles/{role}:
    parameters:
      - {$ref: "#/components/parameters/name"}
      - {name: group, in: path, required: true, schema: {type: string}}
      - {name: role, in: path, required: true, schema: {type: string}}
    put:
      operationId: map-group
      summary: Give a role to everyone whose token names a group.
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
    delete:
      operationId: unmap-group
      summary: Take a role away from a group.
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}

  /api/v1/grants:
    get:
      operationId: list-grants
      summary: The grants that hold for an object, inherited ones first. Takes grant.
      parameters: [{$ref: "#/components/parameters/on"}, {$ref: "#/components/parameters/kind"}]
      responses:
        "200": {description: "`grants`, each with on, grantee, grantee-kind, privileges, and creator, which is true for a creator grant."}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: grant
      summary: Give privileges. Takes grant, and the privileges themselves.
      requestBody: {$ref: "#/components/requestBodies/Grant"}
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/revocations:
    post:
      operationId: revoke
      summary: Take privileges away, and say what the grantee can still do.
      requestBody: {$ref: "#/components/requestBodies/Grant"}
      responses: {"200": {$ref: "#/components/responses/Access"}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/access:
    get:
      operationId: explain-access
      summary: What someone may do to an object, and why. Asking about others takes grant.
      parameters:
        - {$ref: "#/components/parameters/on"}
        - {$ref: "#/components/parameters/kind"}
        - {name: principal, in: query, description: Without it the caller., schema: {type: string}}
      responses: {"200": {$ref: "#/components/responses/Access"}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/audit:
    get:
      operationId: read-audit
      summary: Search or follow the audit trail. Takes grant on the object, or a server administrator.
      parameters:
        - {name: object, in: query, schema: {type: string}}
        - {name: principal, in: query, schema: {type: string}}
        - {name: action, in: query, schema: {type: string}}
        - {name: since, in: query, schema: {type: string, format: date-time}}
        - {name: until, in: query, schema: {type: string, format: date-time}}
        - {name: after, in: query, description: "A cursor. Records then come oldest first, and none is skipped.", schema: {type: integer}}
        - {name: before, in: query, description: "A record's seq, to page backwards.", schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer, default: 100, maximum: 10000}}
      responses:
        "200": {description: "`records`, each with seq, time, principal, address, client, action, outcome, object and detail; and `cursor`. A commit that added a snapshot also has `commit`: snapshot-id, operation, added-rows and removed-rows, from its writer's summary."}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/query:
    post:
      operationId: query
      summary: Run one SQL statement, with the privileges that it needs on each table. Closing the connection cancels it.
      requestBody:
        content:
          application/json:
            schema:
              required: [sql]
              properties:
                sql: {type: string}
                dialect: {type: string, enum: [duckdb, googlesql], default: duckdb}
                catalog: {type: string, description: For names without a catalog.}
                namespace: {type: array, items: {type: string}, description: The levels of the namespace for names without one.}
                time-zone: {type: string, description: "A region such as Europe/Berlin, or an offset such as +05:30. Default: UTC."}
                parameters: {type: array, items: {}, description: "For $1, $2 or ?: each a JSON scalar, or an object with type, value, and in GoogleSQL the name that follows the at sign."}
                describe: {type: boolean, description: Return only `columns` and run nothing.}
                id: {type: string, description: The id under which the query is listed and can be cancelled. Default is a random one.}
      responses:
        "200":
          description: |
            Streamed: `columns`, each with name and type; `rows`, each an array of values; then `summary`, with rows,
            files and milliseconds. A failure after the first 64 KB gives `error` in its place, and cuts the connection.
            USE and SET TIME ZONE give only `session`, with the catalog, namespace and time-zone to send from then on.
        default: {$ref: "#/components/responses/Error"}
  /api/v1/queries:
    get:
      operationId: list-queries
      summary: The caller's running and recent queries on this node; for an administrator, everyone's.
      parameters: [{name: limit, in: query, schema: {type: integer, default: 100, maximum: 1000}}]
      responses:
        "200": {description: "`queries`, each with id, principal, client, state, started-at, milliseconds, rows, and sql without its literals."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/queries/{query}/cancel:
    parameters: [{name: query, in: path, required: true, schema: {type: string}}]
    post:
      operationId: cancel-query
      summary: Cancel a query that the caller can list.
      responses: {"200": {description: "`cancelled`, false if no such query is running on this node."}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/search:
    get:
      operationId: search
      summary: Find a text in the names, columns and comments that the caller can see.
      parameters: [{name: text, in: query, required: true, schema: {type: string}}, {name: limit, in: query, schema: {type: integer, default: 100, maximum: 1000}}]
      responses: {"200": {description: "`matches`, each with name, kind, and where they apply column and comment."}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/demo:
    post:
      operationId: create-demo
      summary: Create the sample tables in a namespace, which is made if it is missing.
      requestBody: {content: {application/json: {schema: {required: [namespace], properties: {namespace: {type: string}}}}}}
      responses: {"200": {description: "`created`, false if they were there already."}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/tables/{table}/health:
    parameters: [{name: table, in: path, required: true, schema: {type: string}}]
    get:
      operationId: table-health
      summary: What a table needs, from its metadata.
      responses:
        "200": {description: "Counts of files, rows, manifests and snapshots, deleted-rows-exact, freeable-bytes, unerased-since, erase-by, overdue, erasure-incomplete, metadata-bytes, metadata-near-limit, score, and `advice`, each with reason and command."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/table-health:
    get:
      operationId: rank-tables
      summary: The neediest tables in a catalog or namespace.
      parameters: [{name: in, in: query, required: true, schema: {type: string}}, {name: limit, in: query, schema: {type: integer, default: 20, maximum: 200}}]
      responses:
        "200": {description: "`tables`, each as table-health gives it, examined, and `unreadable` from name to reason."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tables/{table}/maintain/preview:
    parameters: [{name: table, in: path, required: true, schema: {type: string}}]
    post:
      operationId: preview-maintenance
      summary: What maintenance would do. Changes nothing.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
      responses:
        "200": {description: "`steps`, each with step, skipped and text."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tables/{table}/maintain:
    parameters: [{name: table, in: path, required: true, schema: {type: string}}]
    post:
      operationId: start-maintenance
      summary: Start maintenance. Takes select and write.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
      responses:
        "202": {description: "The job."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tables/{table}/erase/preview:
    parameters: [{name: table, in: path, required: true, schema: {type: string}}]
    post:
      operationId: preview-erasure
      summary: What an erasure would do. Changes nothing.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
      responses:
        "200": {description: "table, rewrite, snapshots-lost, losses, holders and not-covered."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tables/{table}/load:
    parameters: [{name: table, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/Load"}]
    get:
      operationId: check-load
      summary: Check the privileges, options and size of a load before its files are sent.
      responses:
        "204": {description: The load can start.}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: load-files
      summary: Load CSV, JSON lines or Parquet files as one commit. Takes write, or create on the namespace for a new table.
      requestBody: {description: "One file, or several as a tar archive. Each can be gzipped.", content: {application/octet-stream: {}, application/x-tar: {}}}
      responses:
        "200": {description: "table, created, rows, files, bytes, `columns` (each with name and type) and `notes`."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tables/{table}/load/preview:
    parameters: [{name: table, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/Load"}]
    post:
      operationId: preview-load
      summary: Check every row of a load and infer its types, and change nothing.
      requestBody: {description: "One file, or several as a tar archive. Each can be gzipped.", content: {application/octet-stream: {}, application/x-tar: {}}}
      responses:
        "200": {description: "table, created, rows, files, bytes, `columns` (each with name and type) and `notes`."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tables/{table}/erase:
    parameters: [{name: table, in: path, required: true, schema: {type: string}}]
    post:
      operationId: start-erasure
      summary: Erase the deleted rows and dropped columns, and the table's history with them. Takes select, write and alter.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
      responses:
        "202": {description: "The job. It ends as done only if the verification found nothing."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/erasures/preview:
    post:
      operationId: preview-erasure-where
      summary: Count the rows that an erasure by condition would delete, and say what history it would lose.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ConditionalErasure"}}}}
      responses:
        "200": {description: "object, not-covered, and `tables`, each with id, table, status (pending, not-erased or lacks-columns), rows, details and holders."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/erasures:
    post:
      operationId: start-erasure-where
      summary: Delete and erase the matching rows of every table at or under an object. Takes select, write and alter on it.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ConditionalErasure"}}}}
      responses:
        "202": {description: "The job. Its one receipt has the same id."}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: list-erasures
      summary: Receipts, newest first. Without a table, for server administrators.
      parameters: [{name: table, in: query, schema: {type: string}}, {name: before, in: query, description: The last id of the page before., schema: {type: string}}, {name: limit, in: query, schema: {type: integer, default: 100, maximum: 1000}}]
      responses:
        "200": {description: "`receipts`, each with id, job, table, reference, requested-by, cutoff, finished-at, complete, done, holders and not-covered. That of an erasure by condition also has `tables`, and its `table` can be a namespace or a catalog."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/policies/{object}:
    parameters: [{name: object, in: path, required: true, schema: {type: string}}]
    get:
      operationId: show-policy
      summary: The maintenance settings in force.
      responses:
        "200": {description: "`settings`, each with key, value and the object that it comes from."}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: set-policy
      summary: Set and remove settings. Takes select, write and alter.
      requestBody: {content: {application/json: {schema: {properties: {set: {$ref: "#/components/schemas/Texts"}, unset: {type: array, items: {type: string}}}}}}}
      responses:
        "200": {description: "`settings`, each with key, value and the object that it comes from."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs:
    get:
      operationId: list-jobs
      summary: The newest jobs on the tables that the caller can describe.
      parameters: [{name: object, in: query, schema: {type: string}}, {name: limit, in: query, schema: {type: integer, default: 100}}]
      responses:
        "200": {description: "`jobs`, each as show-job gives it, without results."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs/{job}:
    parameters: [{name: job, in: path, required: true, schema: {type: string}}]
    get:
      operationId: show-job
      summary: One job. While it runs, its report is its progress.
      responses:
        "200": {description: "id, kind, object, state (waiting, running, done or failed), attempts, created-at, due-at and report. Once it has ended, `results` has for each table: complete, rewritten-files, written-files, merged-manifests, expired-snapshots, deleted-files and receipt. They count the last attempt."}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/backup:
    get:
      operationId: backup
      summary: A consistent copy of the state. This and the recovery routes are for server administrators.
      responses: {"200": {description: What tarn restore loads., content: {application/gzip: {}}}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/recovery:
    get:
      operationId: inspect-recovery
      summary: The tables and views whose pointer is unreadable or behind storage.
      responses: {"200": {$ref: "#/components/responses/Recovery"}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/recovery/roll-forward:
    post:
      operationId: roll-forward
      summary: Move each pointer that is behind. The findings are those from before.
      responses: {"200": {$ref: "#/components/responses/Recovery"}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/recovery/resume:
    post:
      operationId: resume
      summary: End the recovery after a restore or a copy. Refused while a table is behind storage.
      parameters: [{name: take-over, in: query, description: Confirms that the original server will never use the catalogs' locations again., schema: {type: boolean}}]
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: "From POST /v1/oauth/tokens, or from a listed OIDC provider."}
    basic: {type: http, scheme: basic, description: A principal and its secret.}
  parameters:
    Load:
      name: options
      in: query
      description: The options of `tarn load`, each as a parameter of its own. An unknown one is refused.
      schema:
        type: object
        additionalProperties: false
        patternProperties:
          "^type\\.": {description: "The Iceberg type of the column that follows the dot.", type: string}
          "^property\\.": {description: "A property of a new table.", type: string}
        properties:
          name: {description: "The file's name, for messages.", type: string}
          size: {description: "The expected bytes, so that an upload past the limit is refused at once.", type: integer}
          replace: {type: boolean}
          format: {type: string, enum: [csv, json, jsonl, parquet]}
          encoding: {type: string}
          delimiter: {type: string}
          quote: {type: string}
          escape: {type: string}
          header: {type: boolean}
          skip-rows: {type: integer}
          footer-rows: {type: integer}
          "null": {type: string}
          date-order: {type: string, enum: [dmy, mdy]}
          decimal-separator: {type: string, enum: [".", ","]}
          time-zone: {type: string}
          allow-missing-fields: {type: boolean}
          ignore-unknown-columns: {type: boolean}
          round: {type: boolean}
    name: {name: name, in: path, required: true, schema: {type: string}}
    table: {name: table, in: path, required: true, description: The full name., schema: {type: string}}
    after: {name: after, in: query, description: The name to start after., schema: {type: string}}
    "on": {name: "on", in: query, required: true, description: An object's full name., schema: {type: string}}
    kind: {name: kind, in: query, schema: {$ref: "#/components/schemas/Kind"}}
  requestBodies:
    Name:
      content: {application/json: {schema: {required: [name], properties: {name: {type: string}}}}}
    Switch:
      content: {application/json: {schema: {required: [disabled], properties: {disabled: {type: boolean}}}}}
    Grant:
      content:
        application/json:
          schema:
            required: [privileges, "on", grantee]
            properties:
              privileges: {type: string, description: Presets or privileges with commas between., example: reader}
              "on": {type: string, example: lake.sales}
              kind: {$ref: "#/components/schemas/Kind"}
              grantee: {type: string, description: A principal or a role.}
  responses:
    Error:
      description: An error, in the form that the Iceberg REST protocol uses.
      content:
        application/json:
          schema: {properties: {error: {properties: {message: {type: string}, type: {type: string}, code: {type: integer}, position: {description: Where in a query the error is., properties: {line: {type: integer}, column: {type: integer}}}}}}}
    Catalog:
      description: The catalog.
      content: {application/json: {schema: {$ref: "#/components/schemas/Catalog"}}}
    Principal:
      description: name, created-at, roles, disabled, and for a person from a provider their subject.
    Access:
      description: principal, administrator, disabled, the privileges allowed and missing, and the grants that apply.
    Recovery:
      description: "`paused`; `review`, a list of what to check before resuming; and `findings`, each with name, kind, current, newer, and the problem: behind, ambiguous or unreadable."
  schemas:
    Run:
      additionalProperties: false
      properties:
        steps: {description: For maintenance. None means all., type: array, items: {type: string, enum: [compact, manifests, expire, orphans]}}
        settings: {description: These replace the policy's for this run., properties: {orphan-age: {type: string}, stream-idle: {type: string}, reader-grace: {type: string}}}
        reference: {description: For an erasure's receipt., type: string, maxLength: 500}
        assume-external-deleted: {description: "For an erasure by a server administrator: the removed files outside the table that Tarn cannot check are deleted.", type: boolean}
    ConditionalErasure:
      additionalProperties: false
      required: [object, where]
      properties:
        object: {description: "A table, namespace or catalog.", type: string}
        where: {description: A SQL condition without subqueries., type: string}
        settings: {$ref: "#/components/schemas/Run/properties/settings"}
        reference: {$ref: "#/components/schemas/Run/properties/reference"}
        assume-external-deleted: {$ref: "#/components/schemas/Run/properties/assume-external-deleted"}
    Texts: {type: object, additionalProperties: {type: string}}
    Kind: {type: string, enum: [catalog, namespace, table, view], description: Needed only for a namespace that shares a table's name.}
    Catalog:
      properties:
        name: {type: string}
        location: {type: string}
        storage: {type: object, additionalProperties: {type: string}, description: "Where engines find its store, with no key. Only from show-catalog."}
        default: {type: boolean}
        created-at: {type: string, format: date-time}
        settings: {$ref: "#/components/schemas/Texts"}
        checks:
          type: array
          description: The storage check that a create, a change or a check has just run.
          items:
            properties:
              location: {type: string}
              step: {type: string, enum: [write, read, list, vending, signing, delete]}
              outcome: {type: string, enum: [ok, unavailable, failed]}
              detail: {type: string}
    Snapshot:
      properties:
        snapshot-id: {type: string}
        time: {type: string, format: date-time}
        operation: {type: string}
        added-rows: {type: integer}
        removed-rows: {type: integer, description: Rows in the data files that it removed.}
        marked-rows: {type: integer, nullable: true, description: Rows newly marked as deleted. Null where the exact number is not known.}
        added-deletion-vectors: {type: integer}
        rows: {type: integer, nullable: true, description: The table's rows afterwards. Null where the exact number is not known.}
        data-files: {type: integer}
        delete-files: {type: integer}
        refs: {type: array, items: {type: string}}
