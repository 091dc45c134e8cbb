# Kept apart from the working versions, since a Subscription that names no channel follows all that its catalog has.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: greeter-operator.v0.3.0
spec:
  displayName: Greeter
  description: An example to roll back. The API server refuses its Deployment.
  version: 0.3.0
  replaces: greeter-operator.v0.2.0
  skips: [greeter-operator.v0.1.0]
  installModes:
    - { type: AllNamespaces, supported: true }
    - { type: OwnNamespace, supported: true }
    - { type: SingleNamespace, supported: true }
    - { type: MultiNamespace, supported: false }
  customresourcedefinitions:
    owned:
      - { name: greetings.demo.weir.dev, version: v1, kind: Greeting }
  install:
    strategy: deployment
    spec:
      permissions:
        - serviceAccountName: greeter-operator
          rules:
            - { apiGroups: [demo.weir.dev], resources: [greetings], verbs: [get, list, watch] }
      deployments:
        - name: greeter-operator
          spec:
            replicas: 1
            selector:
              matchLabels: { app: greeter-operator }
            template:
              metadata:
                labels: { app: greeter-operator }
              spec:
                serviceAccountName: greeter-operator
                containers:
                  - name: manager
                    image: registry.k8s.io/pause:3.10
                    # The mistake: a request may not be above its limit.
                    resources:
                      requests: { memory: 1Gi }
                      limits: { memory: 128Mi }
                    env:
                      - { name: VERSION, value: 0.3.0 }
