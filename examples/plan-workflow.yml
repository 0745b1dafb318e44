# Shows on each pull request what its policy would change. Copy it to .github/workflows/ in your copy of Rolecall.
# The identity needs only Reader on the policy's scopes, and a federated credential for pull requests.
name: Rolecall plan

on:
  pull_request:
    paths: [rolecall.yaml]

permissions:
  contents: read
  id-token: write

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - run: npm ci
      - run: node dist/cli/rolecall.js validate
      - uses: azure/login@v2
        with:
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          allow-no-subscriptions: true
      - run: node dist/cli/rolecall.js plan --output markdown >> "$GITHUB_STEP_SUMMARY"
        env:
          AZURE_TOKEN_CREDENTIALS: AzureCliCredential
