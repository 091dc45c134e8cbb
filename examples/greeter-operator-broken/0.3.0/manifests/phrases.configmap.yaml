apiVersion: v1
kind: ConfigMap
metadata:
  name: greeter-phrases
data:
  en: Hello
  fr: Bonjour
  de: Hallo
