# yaml-language-server: $schema=./rolecall.schema.json
version: 1
owner: platform-4f2a
scopes:
  - /subscriptions/11111111-2222-4333-8444-555555555555
rules:
  - name: web
    match:
      in: /subscriptions/*/resourceGroups/web-*
      tags: { role: web, env: [test, prod] }
    grant:
      - role: Key Vault Secrets User
        scope: ${resourceGroupId}/providers/Microsoft.KeyVault/vaults/kv-${tags.env}
      - role: Storage Blob Data Reader
        scope: ${resourceGroupId}
