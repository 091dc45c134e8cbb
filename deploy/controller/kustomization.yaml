# Weir without its CRDs. Apply this alone where OLM's or Eno's own CRDs are installed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: weir-system
resources:
  - namespace.yaml
  - rbac.yaml
  - package-reader.yaml
  - deployment.yaml
  - disruption-budget.yaml
  - metrics-service.yaml
labels:
  - pairs:
      app.kubernetes.io/name: weir
    includeSelectors: true
images:
  - name: weir
    # Where you pushed the image.
    newName: weir
    newTag: 0.1.0
