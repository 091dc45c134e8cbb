# Weir as the agent of one cluster in a fleet. Its name and its way to the hub come from a Secret, which also holds
# the files that config.yaml names. Create it after applying this folder, which makes the namespace:
#   kubectl -n weir-system create secret generic weir-agent --from-literal=cluster-name=NAME \
#     --from-file=config.yaml --from-file=ca.crt --from-file=tls.crt --from-file=tls.key
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - ../controller
patches:
  - path: deployment.yaml
  - target:
      kind: CustomResourceDefinition
      name: .*\.(operators\.coreos\.com|multicluster\.x-k8s\.io)
    patch: |
      $patch: delete
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: an-agent-stores-only-slices
