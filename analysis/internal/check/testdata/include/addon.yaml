apiVersion: addon.open-cluster-management.io/v1alpha1
kind: AddOnTemplate
metadata: {name: $1}
spec:
  addonName: $1
  agentSpec:
    workload:
      manifests:
        - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}
        - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: "agent-{{CLUSTER_NAME}}", namespace: shop}}
        - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: shop}}
        - {apiVersion: batch/v1, kind: Job, metadata: {name: "init-{{CLUSTER_NAME}}", namespace: shop}}
        - apiVersion: v1
          kind: Pod
          metadata: {name: cleanup, namespace: shop, labels: {addon.open-cluster-management.io/addon-pre-delete: ""}}
    manifestConfigs:
