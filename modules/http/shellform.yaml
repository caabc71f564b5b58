# shellform:http: an object behind a JSON REST API.
vars:
  collection_url: { type: string, description: "Where a POST makes the object, such as https://api.example.com/hooks." }
  body: { type: map, description: The object's fields. }
  id_field: { type: string, default: id, description: The field that holds the object's id. }
  match: { type: list, default: [], description: The fields of body that tell the object from all others. }
  update_method: { enum: [PUT, PATCH, POST], default: PUT }
  headers: { type: map, default: {}, description: Headers that hold no credentials. }
  object_field: { type: string, default: null, description: "Where a reply holds the object, if it is wrapped." }
  items_field: { type: string, default: null, description: "Where a page holds its list. Default: its only list." }
  next_field:
    { type: string, default: next, description: "Where a page holds the next one's URL, failing a Link header." }
  output_fields: { type: list, default: [], description: Fields that the server sets and that you need. }
  sensitive: { type: boolean, default: false, description: Hide the fields and the output_fields. }
  import: { default: false, description: "Take over an existing object: true to find it by match, or its id." }

locals:
  fields: ${{ try(vars.body[vars.object_field], vars.body) }}
  imports_by_id: ${{ !(string(vars.import) in ["true", "false"]) }}

assert:
  - that: ${{ vars.collection_url.matches(r"^https?://[^/?#@\s]+([/?][^#\s]*)?$") }}
    message: '"collection_url" must be an http or https URL, with no space, "#" or credentials in it.'
  - that: ${{ vars.match.all(field, field in locals.fields || field.split(".")[0] in locals.fields) }}
    message: Each of "match" must name a field of "body".
  - that: ${{ string(vars.import) != "true" || size(vars.match) > 0 }}
    message: '"import: true" finds the object by "match". Set that, or give "import" the id.'
  - that: ${{ vars.headers.all(name, value, name.matches(r"^[\w.-]+$") && !string(value).matches(r"[\r\n]")) }}
    message: A header's name may hold letters, digits, "-", "_" and ".", and its value no line break.

resources:
  object:
    triggers:
      collection_url: ${{ vars.collection_url }}
    environment:
      COLLECTION_URL: ${{ vars.collection_url }}
      ID_FIELD: ${{ vars.id_field }}
      MATCH: ${{ vars.match }}
      UPDATE_METHOD: ${{ vars.update_method }}
      HEADERS: '${{ vars.headers.transformList(name, value, name + ": " + string(value)).join("\n") }}'
      OBJECT_FIELD: ${{ vars.object_field }}
      ITEMS_FIELD: ${{ vars.items_field }}
      NEXT_FIELD: ${{ vars.next_field }}
      OUTPUT_FIELDS: ${{ vars.output_fields }}
    files:
      BODY: ${{ vars.body }}
    helpers: [lib.sh, lib.jq]
    interpreter: [bash, -euo, pipefail]
    create: { file: create.sh }
    update: { file: update.sh }
    read: { file: read.sh }
    delete: { file: delete.sh }
    verify_delete: true
    sensitive: '${{ vars.sensitive ? ["fields", "output_fields"] : [] }}'
    import: '${{ locals.imports_by_id ? {"id": string(vars.import)} : vars.import }}'
    update_after_import: true
    # A new version of these scripts is no reason to send anything.
    ignore_changes: [scripts]

outputs:
  id: ${{ resources.object.outputs.id }}
  fields: ${{ resources.object.outputs.output_fields }}
