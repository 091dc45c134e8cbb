# What the Subscriptions on OperatorHub.io expect to find. Apply it after Weir's CRDs are established.
# Deleting it deletes the operators namespace, and every operator in it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - catalog.yaml
  - operators.yaml
