# yaml-language-server: $schema=../rolecall.schema.json
# Each shop-* cluster gets a Kubernetes service connection in the Shop project. See docs/service-connections.md.
version: 1
owner: platform-4f2a
scopes:
  - /subscriptions/11111111-2222-4333-8444-555555555555
rules:
  - name: shop-pipelines
    match:
      in: /subscriptions/*/resourceGroups/shop-*
      names: shop-*
    serviceConnection:
      organization: https://dev.azure.com/example
      project: Shop
      name: aks-${name}
      acceptUntrustedCerts: true
      auth:
        type: serviceAccount
        # Whatever bootstraps the cluster stores these. Rolecall waits for them, and follows their rotation.
        token: https://kv-shop.vault.azure.net/secrets/${name}-token
        caCert: https://kv-shop.vault.azure.net/secrets/${name}-ca
