apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: cache-operator.v1.0.0
  annotations:
    alm-examples: |-
      [{"apiVersion": "example.com/v1", "kind": "Cache", "metadata": {"name": "sample"}, "spec": {"shards": 3}}]
spec:
  version: 1.0.0
  displayName: Cache Operator
  installModes: [{type: AllNamespaces, supported: true}]
  customresourcedefinitions:
    owned: [{name: caches.example.com, kind: Cache, version: v1}]
  install:
    strategy: deployment
    spec:
      permissions:
        - serviceAccountName: cache-operator
          rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}]
      clusterPermissions:
        - serviceAccountName: cache-operator
          rules: [{apiGroups: [example.com], resources: [caches], verbs: [get, list, watch]}]
      deployments:
        - name: cache-operator
          spec:
            selector: {matchLabels: {app: cache-operator}}
            template:
              metadata: {labels: {app: cache-operator}}
              spec:
                serviceAccountName: cache-operator
                containers:
                  - {name: manager, image: "registry.example.com/cache-operator:latest"}
