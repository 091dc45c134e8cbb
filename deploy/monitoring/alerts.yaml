# A standby counts the same objects as its leader, so these take the maximum over replicas and not the sum.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: weir
spec:
  groups:
    - name: weir
      rules:
        - alert: WeirHasNoLeader
          expr: max by (name) (leader_election_master_status{job="weir"}) == 0 or absent(leader_election_master_status{job="weir"})
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: No replica of Weir is at work
            description: Look at the pods in weir-system, and at what their /readyz is waiting for.
        - alert: WeirRunIsStuck
          expr: max by (controller) (workqueue_longest_running_processor_seconds{job="weir"}) > 600
          labels: { severity: warning }
          annotations:
            summary: A run of {{ $labels.controller }} has taken more than ten minutes
            description: At fifteen minutes /healthz names its object, and the pod is restarted.
        - alert: WeirRunsKeepFailing
          expr: |
            sum by (controller) (rate(controller_runtime_reconcile_errors_total{job="weir"}[30m]))
              / sum by (controller) (rate(controller_runtime_reconcile_total{job="weir"}[30m])) > 0.5
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: Most runs of {{ $labels.controller }} fail
            description: The log names each object and its error.
        - alert: WeirSubscriptionsFailed
          expr: max by (reason) (weir_subscriptions{job="weir", state="Failed"}) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: 'Subscriptions have failed with {{ $labels.reason }}: {{ $value }}'
            description: Run `weir status -A`.
        - alert: WeirOperatorFailing
          # Without the reason, which may change while the operator goes on failing.
          expr: max by (operator, cluster) (weir_operator_failing{job="weir"}) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: 'Operator {{ $labels.operator }} is failing{{ with $labels.cluster }} on cluster {{ . }}{{ end }}'
            description: Run `weir status` in its namespace.
        - alert: WeirUpgradeWaiting
          expr: max by (operator, cluster, reason) (weir_operator_upgrade_waiting{job="weir", reason!="Paused"}) > 0
          for: 24h
          labels: { severity: info }
          annotations:
            summary: 'An upgrade of {{ $labels.operator }}{{ with $labels.cluster }} on cluster {{ . }}{{ end }} waits, with {{ $labels.reason }}'
            description: The condition InstallPlanPending of its Subscription says what lets it go ahead.
        - alert: WeirCatalogsNotReady
          expr: max by (state, reason) (weir_catalogs{job="weir", state!="READY"}) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: 'Catalogs are in {{ $labels.state }}: {{ $value }}'
            description: The status.message of each CatalogSource gives the cause.
        - alert: WeirSetsNotReady
          expr: max by (reason) (weir_sets{job="weir", state="NotReady", reason!="Paused"}) > 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: 'Sets of slices are not ready, with {{ $labels.reason }}: {{ $value }}'
            description: Run `weir status -A`.
        - alert: WeirClustersSilent
          expr: max(weir_clusters{job="weir", state="Silent"}) > 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: 'Clusters of the fleet do not answer: {{ $value }}'
            description: Their sets have the reason ClusterSilent. Check their agents and the broker.
