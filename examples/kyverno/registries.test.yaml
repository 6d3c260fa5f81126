apiVersion: preadmit/v1
kind: AdmissionTest
# resource.Get finds the objects that are listed here.
cluster:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: registries, namespace: platform}
    data: {allowed: "registry.example.com,ghcr.io"}
cases:
  - name: a listed registry
    object: {from: .kyverno-test/resources.yaml, name: own}
    expect: allow
  - name: Docker Hub
    object: {from: .kyverno-test/resources.yaml, name: debug}
    expect:
      outcome: deny
      message: "Policy registries failed: images must come from registry.example.com or ghcr.io: busybox:1.37"
  - name: the exception allows that image in the sandbox
    namespace: sandbox
    object: {from: .kyverno-test/resources.yaml, name: debug}
    expect: allow
  - name: autogen checks the init containers of a CronJob
    object: {from: .kyverno-test/resources.yaml, name: nightly}
    expect:
      outcome: deny
      message: "alpine:3.22"
