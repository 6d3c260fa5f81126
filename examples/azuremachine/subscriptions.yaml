# A policy cannot follow a machine to its AzureCluster, so each namespace lists its clusters' subscriptions here.
apiVersion: v1
kind: ConfigMap
metadata:
  name: azure-subscriptions
  namespace: default
data:
  west: 00000000-0000-0000-0000-000000000001
