# Weir with the change freeze: kubectl apply --server-side -k examples/change-freeze
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../deploy
# The ConfigMap's name holds a hash of its files, so an edit restarts the pods.
configMapGenerator:
  - name: weir-extensions
    namespace: weir-system
    files:
      - change-freeze.ts
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: weir
        namespace: weir-system
      spec:
        template:
          spec:
            containers:
              - name: weir
                volumeMounts:
                  - { name: extensions, mountPath: /extensions, readOnly: true }
            volumes:
              - { name: extensions, configMap: { name: weir-extensions } }
  - target: { kind: Deployment, name: weir }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --extend=/extensions/change-freeze.ts
