# Bound to no one. docs/catalogs.md shows how to let users see the packages of the global catalogs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir-package-reader
rules:
  - apiGroups: [packages.operators.coreos.com]
    resources: [packagemanifests]
    verbs: [get, list, watch]
