# Valid objects from which false_alarm_test.go starts, for the kinds whose schemas do not say all that validity needs.
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: default, labels: {app: web}}
spec:
  containers: [{name: web, image: web}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default, generation: 1, labels: {app: web}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: web, namespace: default, labels: {app: web}}
spec:
  schedule: "0 * * * *"
  jobTemplate:
    metadata: {labels: {app: web}}
    spec:
      template:
        metadata: {labels: {app: web}}
        spec: {restartPolicy: Never, containers: [{name: web, image: web}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: default}
spec: {type: ExternalName, externalName: example.com}
---
apiVersion: v1
kind: Service
metadata: {name: headless, namespace: default}
spec: {clusterIP: None, clusterIPs: [None]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: web, namespace: default}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: default}
spec:
  containers: [{name: web, image: web}]
  volumes: [{name: data, hostPath: {path: /etc/}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default, generation: 1}
status: {replicas: 2, readyReplicas: 1}
---
apiVersion: config.openshift.io/v1
kind: Authentication
metadata: {name: cluster}
spec:
  oidcProviders:
    - name: main
      issuer: {issuerURL: "https://example.com", audiences: [web]}
      claimMappings: {username: {claim: email}}
      oidcClients: [{componentNamespace: web, componentName: web, clientID: web}]
---
apiVersion: config.openshift.io/v1alpha1
kind: ClusterMonitoring
metadata: {name: cluster}
spec: {prometheusConfig: {remoteWrite: [{name: main, url: "https://example.com"}]}}
---
apiVersion: apiextensions.openshift.io/v1alpha1
kind: CompatibilityRequirement
metadata: {name: cluster}
status: {crdName: widgets.example.com}
---
apiVersion: insights.openshift.io/v1
kind: DataGather
metadata: {name: cluster}
status: {startTime: "2026-01-01T00:00:00Z"}
---
apiVersion: machine.openshift.io/v1
kind: ControlPlaneMachineSet
metadata: {name: cluster}
spec:
  replicas: 3
  selector: {}
  template:
    machineType: machines_v1beta1_machine_openshift_io
    machines_v1beta1_machine_openshift_io:
      metadata:
        labels:
          machine.openshift.io/cluster-api-cluster: main
          machine.openshift.io/cluster-api-machine-role: master
          machine.openshift.io/cluster-api-machine-type: master
      spec: {}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineOSBuild
metadata: {name: cluster}
spec: {machineConfig: {name: rendered-web}, machineOSConfig: {name: web}, renderedImagePushSpec: "example.com/web/os:1"}
status:
  buildStart: "2025-01-01T00:00:00Z"
  conditions: [{type: Failed, status: "True", reason: Broken, message: broken, lastTransitionTime: "2025-01-01T00:00:00Z"}]
