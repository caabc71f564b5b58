vars:
  webhooks:
    default:
      deploys: { url: "https://chat.example.com/deploys", events: [release] }

modules:
  webhook:
    source: shellform:http
    for_each: ${{ vars.webhooks }}
    vars:
      collection_url: ${{ env.API_URL }}/webhooks
      body: '${{ merge(each.value, {"name": each.key}) }}'
      match: [name]
    defaults:
      secrets:
        # Fetched afresh for each script and never stored, so a new token is no change.
        HTTP_BEARER_TOKEN:
          command: |
            printf 'Authorization: Bearer %s\n' "$API_KEY" |
              curl --silent --show-error --fail --max-time 30 --header @- --request POST "$API_URL/tokens" |
              jq --exit-status --raw-output .token

outputs:
  ids: ${{ modules.webhook.transformMap(name, webhook, webhook.outputs.id) }}
