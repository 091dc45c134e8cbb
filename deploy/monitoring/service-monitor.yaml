apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: weir
spec:
  # Makes the job "weir", which the alerts select.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: weir
  endpoints:
    - port: metrics
