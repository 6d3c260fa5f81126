apiVersion: preadmit/v1
kind: AdmissionTest
cases:
  - name: three replicas are fine
    object: web.yaml
    expect: allow
  - name: six replicas are too many
    object:
      from: web.yaml
      patch: {spec: {replicas: 6}}
    expect: deny
  - name: a public image is refused
    object:
      from: web.yaml
      patch:
        - op: replace
          path: /spec/template/spec/containers/0/image
          value: nginx
    expect: deny
