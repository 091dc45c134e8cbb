# Scraping and example alerts, for a cluster that runs the Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: weir-system
resources:
  - service-monitor.yaml
  - alerts.yaml
