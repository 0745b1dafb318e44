# yaml-language-server: $schema=../rolecall.schema.json
# A custom role for backup machines. `rolecall apply` creates the role; the app then assigns it.
version: 1
owner: backup-51aa
scopes: /subscriptions/11111111-2222-4333-8444-555555555555
roles:
  - name: Snapshot Taker
    scope: /subscriptions/11111111-2222-4333-8444-555555555555
    actions:
      - Microsoft.Compute/disks/read
      - Microsoft.Compute/disks/beginGetAccess/action
      - Microsoft.Compute/snapshots/read
      - Microsoft.Compute/snapshots/write
rules:
  - name: backup
    match:
      in: /subscriptions/*/resourceGroups/backup-*
    grant:
      role: Snapshot Taker
      scope: ${resourceGroupId}
