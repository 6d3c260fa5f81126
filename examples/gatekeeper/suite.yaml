apiVersion: test.gatekeeper.sh/v1alpha1
kind: Suite
metadata:
  name: replica-range
tests:
  - name: small-deployments
    template: template.yaml
    constraint: constraint.yaml
    cases:
      - name: five replicas
        object: samples/small.yaml
        assertions:
          - violations: no
      - name: six replicas
        object: samples/large.yaml
        assertions:
          - violations: 1
            message: at most 5
      - name: scaled to zero
        object: samples/scale-to-zero.yaml
        assertions:
          - violations: 1
            message: at least 1
