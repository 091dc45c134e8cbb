# Generated from src/types by `npm run generate`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - resourceslices.yaml
  - catalogsources.yaml
  - operatorgroups.yaml
  - subscriptions.yaml
  - installplans.yaml
  - clusterserviceversions.yaml
