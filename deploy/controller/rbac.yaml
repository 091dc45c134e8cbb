apiVersion: v1
kind: ServiceAccount
metadata:
  name: weir
---
# An operator's bundle may hold any kind, and roles that grant anything, so its installer needs every right.
# docs/security.md shows how to keep those who write slices and Subscriptions to their own rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir
rules:
  - apiGroups: ['*']
    resources: ['*']
    verbs: ['*']
  - nonResourceURLs: ['*']
    verbs: ['*']
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: weir
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: weir
subjects:
  - kind: ServiceAccount
    name: weir
