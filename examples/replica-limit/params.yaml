apiVersion: v1
kind: ConfigMap
metadata:
  name: replica-limit
  namespace: policies
data:
  maxReplicas: "5"
