# A release that migrates its database and then serves. The hub learns of both through the work's conditions.
apiVersion: work.open-cluster-management.io/v1
kind: ManifestWork
metadata:
  name: shop
  namespace: cluster1
spec:
  workload:
    manifests:
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate, namespace: shop}
        spec:
          template:
            spec:
              restartPolicy: Never
              containers:
                - {name: migrate, image: registry.example.com/shop:1.4, args: [migrate]}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: shop}
        spec:
          replicas: 2
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
            spec:
              containers:
                - {name: web, image: registry.example.com/shop:1.4}
  manifestConfigs:
    - resourceIdentifier: {group: batch, resource: jobs, namespace: shop, name: migrate}
      conditionRules:
        # True for a Job that has failed, too. The agent then leaves the Job alone.
        - condition: Complete
          type: WellKnownConditions
        - condition: Ready
          type: CEL
          celExpressions:
            # The first expression that is false ends the rule, so it guards the next.
            - hasConditions(object.status)
            - object.status.conditions.exists(c, c.type == 'Complete' && c.status == 'True')
          messageExpression: "result ? 'The database is migrated' : 'The database is not migrated'"
    - resourceIdentifier: {group: apps, resource: deployments, namespace: shop, name: "*"}
      conditionRules:
        - condition: Ready
          type: CEL
          celExpressions:
            # A new Deployment has neither field, and a count of 0 is left out.
            - object.status.?observedGeneration.orValue(0) == object.metadata.generation
            - object.status.?readyReplicas.orValue(0) >= object.spec.replicas
          messageExpression: >-
            '%d of %d replicas are ready'.format([object.status.?readyReplicas.orValue(0), object.spec.replicas])
