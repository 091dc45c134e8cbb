apiVersion: v1
kind: ConfigMap
metadata:
  name: greeter-settings
data:
  greeting: Hello
