# yaml-language-server: $schema=../rolecall.schema.json
# Each team's machines read that team's vault and its own blob container.
version: 1
owner: platform-9d3b
scopes: /providers/Microsoft.Management/managementGroups/workloads
rules:
  - name: team-${each.team}
    each: [{ team: payments }, { team: search }]
    match:
      in: /subscriptions/*/resourceGroups/${each.team}-*
    grant:
      - role: Key Vault Secrets User
        scope: /subscriptions/${subscriptionId}/resourceGroups/shared/providers/Microsoft.KeyVault/vaults/kv-${each.team}
      - role: Storage Blob Data Reader
        scope: /subscriptions/${subscriptionId}/resourceGroups/shared
        condition: >-
          (!(ActionMatches{'Microsoft.Storage/storageAccounts/blobServices/containers/blobs/read'}))
          OR (@Resource[Microsoft.Storage/storageAccounts/blobServices/containers:name] StringEquals '${each.team}')
