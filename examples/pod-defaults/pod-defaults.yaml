# Gives new Pods a seccomp profile and a log shipper, and sends Docker Hub pulls to a mirror.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: pod-defaults
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  matchConditions:
    - name: not-opted-out
      expression: object.metadata.?labels[?'example.com/defaults'].orValue('') != 'off'
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          Object{spec: Object.spec{securityContext: Object.spec.securityContext{
            seccompProfile: Object.spec.securityContext.seccompProfile{
              type: object.spec.?securityContext.?seccompProfile.?type.orValue('RuntimeDefault')
            }
          }}}
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          Object{spec: Object.spec{initContainers: [
            Object.spec.initContainers{name: 'logs', image: 'registry.example.com/log-shipper:2.1', restartPolicy: 'Always'}
          ]}}
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          object.spec.containers.transformList(i, c, c.?image.orValue('').startsWith('docker.io/'), JSONPatch{
            op: 'replace',
            path: '/spec/containers/' + string(i) + '/image',
            value: c.?image.orValue('').replace('docker.io/', 'mirror.example.com/', 1)
          })
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: pod-defaults
spec:
  policyName: pod-defaults
