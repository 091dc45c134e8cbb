apiVersion: v1
kind: ServiceAccount
metadata:
  name: widget-operator
  namespace: widget-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: widget-operator
rules:
  - apiGroups:
      - ''
    resources:
      - events
    verbs:
      - create
      - get
      - patch
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - update
      - watch
  - apiGroups:
      - example.weir.dev
    resources:
      - widgets
    verbs:
      - get
      - list
      - patch
      - update
      - watch
  - apiGroups:
      - example.weir.dev
    resources:
      - widgets/finalizers
    verbs:
      - update
  - apiGroups:
      - example.weir.dev
    resources:
      - widgets/status
    verbs:
      - patch
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: widget-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: widget-operator
subjects:
  - kind: ServiceAccount
    name: widget-operator
    namespace: widget-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: widget-operator-leader-election
  namespace: widget-operator
rules:
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - create
      - get
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: widget-operator-leader-election
  namespace: widget-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: widget-operator-leader-election
subjects:
  - kind: ServiceAccount
    name: widget-operator
    namespace: widget-operator
