apiVersion: v1
kind: Namespace
metadata:
  name: widget-operator
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: widget-operator
  namespace: widget-operator
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: widget-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: widget-operator
    spec:
      serviceAccountName: widget-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: widget-operator
          image: widget-operator
          args:
            - '--leader-elect'
            - '--metrics-bind-address=:8080'
            - '--health-probe-bind-address=:8081'
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            initialDelaySeconds: 15
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
