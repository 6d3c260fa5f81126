# A server accepts this from 1.31.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                count: {type: integer, format: int32}
                queue: {type: string, format: k8s-short-name}
                host: {type: string, format: ipv4}
                code: {type: string, maxLength: 2}
                size:
                  type: string
                  x-kubernetes-validations: [{rule: "self == 's'", message: must be small}]
                network:
                  type: string
                  maxLength: 64
                  x-kubernetes-validations: [{rule: "cidr('10.0.0.0/8').containsCIDR(self)"}]
cases:
  - name: 1.36 a number outside int32
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, count: 3000000000}
    expect: deny
  - name: 1.35 a text that is no name
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, queue: Main_Queue}
    expect: deny
  - name: a format that all enforce, beside one that is new
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, queue: Main_Queue, host: nowhere}
    expect: deny
  - name: 1.32 the words of maxLength
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, code: abc}
    expect: {message: may not be more than 2}
  - name: the words of maxLength that stay
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, code: abc}
    expect: {message: "code: Too long"}
  - name: 1.35 the value in a rule's message
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, size: l}
    expect: {message: 'Invalid value: "l": must be small'}
  - name: a rule's own message
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, size: l}
    expect: {message: must be small}
  - name: 1.33 a network inside another
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, network: 10.1.0.0/16}
    expect: allow
  - name: a network at the start of another
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, network: 10.0.0.0/16}
    expect: allow
