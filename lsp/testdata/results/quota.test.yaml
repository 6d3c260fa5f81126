apiVersion: preadmit/v1
kind: AdmissionTest
cases:
  - name: over the quota
    object: &shop
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: shop}
      spec:
        replicas: 171
        template:
          spec:
            containers:
              - {name: storefront, image: registry.example/storefront:1.0}
              - {name: checkout, image: registry.example/checkout:1.0}
    expect: deny
  - name: within the quota
    object: {from: *shop, patch: {spec: {replicas: 166}}}
    expect: allow
