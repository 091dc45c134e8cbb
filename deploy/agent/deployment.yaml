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
          args:
            - agent
            - --cluster-name=$(CLUSTER_NAME)
            - --cloudevents-config=/etc/weir/config.yaml
            - --leader-elect
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          env:
            - name: CLUSTER_NAME
              valueFrom:
                secretKeyRef:
                  name: weir-agent
                  key: cluster-name
          volumeMounts:
            - name: config
              mountPath: /etc/weir
              readOnly: true
      volumes:
        - name: config
          secret:
            secretName: weir-agent
