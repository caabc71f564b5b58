# Needs an API at $API_URL that keeps objects under /hooks, and its token in $API_TOKEN.
source: .
defaults:
  secrets:
    HTTP_BEARER_TOKEN: { env: API_TOKEN }
vars:
  collection_url: ${{ env.API_URL }}/hooks
  body: { name: "it's \"${{ test.id }}\"\n", events: [push], retry: { times: 3 } }
  match: [name]
steps:
  - vars:
      body: { name: "it's \"${{ test.id }}\"\n", events: [push, tag], retry: { times: 5 } }
    expect: { object: update }
  - before: |
      echo "Authorization: Bearer $API_TOKEN" |
        curl -fsS -H @- -X PATCH -d '{"events": []}' "$VAR_collection_url/$(jq -nr 'env.OUT_id | @uri')"
    expect: { object: update }
  - before: |
      echo "Authorization: Bearer $API_TOKEN" | curl -fsS -H @- -X DELETE "$VAR_collection_url/$(jq -nr 'env.OUT_id | @uri')"
    expect: { object: create }
