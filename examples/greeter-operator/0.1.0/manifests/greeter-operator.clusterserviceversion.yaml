apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: greeter-operator.v0.1.0
spec:
  displayName: Greeter
  description: An example to install and upgrade. Its container only sleeps.
  version: 0.1.0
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
                    env:
                      - { name: VERSION, value: 0.1.0 }
