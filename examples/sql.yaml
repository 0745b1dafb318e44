# yaml-language-server: $schema=../rolecall.schema.json
# Every SQL server in a data-* group gets the DBA team as its Entra administrator.
# Production servers also refuse passwords. See docs/sql.md.
version: 1
owner: platform-4f2a
scopes:
  - /subscriptions/11111111-2222-4333-8444-555555555555
rules:
  - name: sql-admin
    match:
      in: /subscriptions/*/resourceGroups/data-*
    sql:
      admin:
        login: dba-team
        sid: 3f1c9a52-6b0e-4d7a-9c15-2e8b7d40a6f1 # the group's object id
      tags: { costCenter: 42 }

  - name: sql-production
    match:
      in: /subscriptions/*/resourceGroups/data-*
      tags: { env: prod }
    sql:
      # Templates that still send administratorLoginPassword fail once this is on.
      entraOnly: true
