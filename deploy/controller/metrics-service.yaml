apiVersion: v1
kind: Service
metadata:
  name: weir-metrics
spec:
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
