# yaml-language-server: $schema=../rolecall.schema.json
# Every cluster pulls from a registry in another subscription, and manages the network in its own group.
version: 1
owner: clusters-e02d
scopes:
  - /subscriptions/11111111-2222-4333-8444-555555555555
  - /subscriptions/66666666-7777-4888-8999-000000000000/resourceGroups/registry
rules:
  - name: clusters
    match:
      in: /subscriptions/11111111-2222-4333-8444-555555555555/resourceGroups/aks-*
      types: managedCluster
    grant:
      - role: AcrPull
        identity: kubelet
        scope: /subscriptions/66666666-7777-4888-8999-000000000000/resourceGroups/registry/providers/Microsoft.ContainerRegistry/registries/images
      - role: Network Contributor
        identity: controlPlane
        scope: ${resourceGroupId}
