apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: c}
spec:
  devices:
    requests:
      - name: r
        exactly:
          deviceClassName: $1
          selectors:
