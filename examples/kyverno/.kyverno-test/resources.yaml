apiVersion: v1
kind: Pod
metadata: {name: own}
spec:
  containers:
    - {name: app, image: "registry.example.com/shop/web:1.4"}
---
apiVersion: v1
kind: Pod
metadata: {name: debug}
spec:
  containers:
    - {name: shell, image: "busybox:1.37"}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          initContainers:
            - {name: prepare, image: "alpine:3.22"}
          containers:
            - {name: report, image: "ghcr.io/shop/report:2.0"}
