apiVersion: apiextensions.k8s.io/v1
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
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[a-z]+$')
              messageExpression: "'bad name ' + self.metadata.name"
            - rule: self.host__dash__names.all(h, h.matches('^[a-z0-9.-]+$'))
          properties:
            host-names: {type: array, items: {type: string}}
            ports:
              type: array
              maxItems: 9000
              items: {type: integer}
              x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a == b))"}]
            keys:
              type: object
              additionalProperties: {type: string, format: byte}
              x-kubernetes-validations: [{rule: "self.all(k, string(self[k]).contains('BEGIN'))"}]
            routes:
              type: array
              items:
                type: object
                required: [path]
                properties:
                  path: {type: string, maxLength: 1024, x-kubernetes-validations: [{rule: "self.matches('^/[a-z/]*$')"}]}
                  method: {type: string, enum: [GET, DELETE], x-kubernetes-validations: [{rule: "self.lowerAscii() != 'a'"}]}
                  items: {type: array, maxItems: 3, items: {type: string, format: date-time, x-kubernetes-validations: [{rule: self == self}]}}
            grid:
              type: array
              maxItems: 7
              items: {type: object, maxProperties: 5, additionalProperties: {x-kubernetes-int-or-string: true, x-kubernetes-validations: [{rule: "self != 'a'"}]}}
