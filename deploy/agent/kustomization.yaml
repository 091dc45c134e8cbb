# Weir as the agent of one cluster in a fleet. Its name and its way to the hub come from a Secret:
#   kubectl -n weir-system create secret generic weir-agent --from-literal=cluster-name=NAME --from-file=config.yaml
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - ../controller
patches:
  - path: deployment.yaml
  - target:
      kind: CustomResourceDefinition
      name: .*\.operators\.coreos\.com
    patch: |
      $patch: delete
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: an-agent-stores-only-slices
