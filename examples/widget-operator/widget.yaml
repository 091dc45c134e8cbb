apiVersion: example.weir.dev/v1
kind: Widget
metadata:
  name: blue
spec:
  image: registry.k8s.io/pause:3.10
  replicas: 2
