# The field of this name, or else the one that its dots lead to. No name means the whole.
def field($name):
  if ($name // "") == "" then .
  elif type == "object" and has($name) then .[$name]
  else try getpath($name | split(".")) catch null
  end;

def reply_object:
  field(env.OBJECT_FIELD)
  | if type == "object" then . else error("The reply holds no object. Check \"object_field\".") end;

def page_items:
  (if env.ITEMS_FIELD then [field(env.ITEMS_FIELD) | arrays] elif type == "array" then [.] else [.[]? | arrays] end)
  | if length == 1 then .[0][] else error("Cannot tell which list the page holds. Set \"items_field\".") end;

def object_id:
  field(env.ID_FIELD)
  | if type == "number" and . >= 9007199254740992 and (9007199254740993 | tostring | endswith("3") | not) then
      error("This jq would round the id, and so name another object. Install jq 1.7 or later.")
    elif (type == "number" or type == "string") and . != "" then tostring
    else error("The reply holds no id. Check \"id_field\" and \"object_field\".")
    end;

def matches($body):
  . as $item
  | env.MATCH | fromjson
  | all(.[]; . as $name | ($body | field(env.OBJECT_FIELD) // $body | field($name)) as $wanted | $wanted != null and ($item | field($name)) == $wanted);

# What the server has in the fields that $body sets. Its own, such as a counter, cannot drift.
def set_by($body):
  if type == "object" and ($body | type) == "object" and $body != {} then
    . as $object | $body | with_entries(.value as $part | .value = ($object[.key] | set_by($part)))
  elif type == "array" and ($body | type) == "array" then
    [range(length) as $index | .[$index] | set_by($body[$index])]
  else .
  end;

# A field that a reply leaves out keeps its recorded value, since many APIs show a token only once.
def output_fields($recorded):
  . as $object
  | reduce (env.OUTPUT_FIELDS | fromjson)[] as $name ({};
      .[$name] = ($object | field($name) | if . == null then $recorded.output_fields[$name] else . end));
