apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  # `npm run manifests` writes these.
  - crds.yaml
  - rbac.yaml
  - webhooks.yaml
  - deployment.yaml
images:
  - name: widget-operator
    # Where you pushed the image.
    newName: widget-operator
    newTag: 0.1.0
