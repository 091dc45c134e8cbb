# Lets Argo CD install Weir. Set repoURL to your copy of this repository.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: weir
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/weir.git
    targetRevision: main
    path: deploy
    kustomize:
      images:
        - weir=registry.example.com/weir:0.1.0
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated:
      selfHeal: true
    syncOptions:
      # Argo CD forces its applies. Where OLM's or Eno's own CRDs are installed, use the path deploy/controller.
      - ServerSideApply=true
