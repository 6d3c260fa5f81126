apiVersion: cli.kyverno.io/v1alpha1
kind: Context
metadata: {name: registries}
spec:
  resources:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: registries, namespace: platform}
      data: {allowed: "registry.example.com,ghcr.io"}
