apiVersion: constraints.gatekeeper.sh/v1beta1
kind: ReplicaRange
metadata:
  name: small-deployments
spec:
  match:
    kinds:
      - apiGroups: [apps]
        kinds: [Deployment]
      - apiGroups: [autoscaling]
        kinds: [Scale]
    excludedNamespaces: [kube-*]
  parameters:
    max: 5
