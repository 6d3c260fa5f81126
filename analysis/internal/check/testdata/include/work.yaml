apiVersion: work.open-cluster-management.io/v1
kind: ManifestWork
metadata: {name: shop, namespace: cluster1}
spec:
  workload:
    manifests:
      - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
      - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}
      - {apiVersion: batch/v1, kind: Job, metadata: {name: pi, namespace: shop}}
      - {apiVersion: batch/v1, kind: Job, metadata: {name: tau, namespace: shop}}
      - {apiVersion: example.com/v1, kind: Backup, metadata: {name: nightly, namespace: shop, labels: {app: db}}, spec: {target: s3}}
      - {apiVersion: example.org/v1, kind: Gadget, metadata: {name: one, namespace: shop}}
  manifestConfigs:
    - resourceIdentifier: {group: $1, resource: $2, namespace: shop, name: $3}
      conditionRules:
