apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Backup, plural: backups}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [volume, destination]
              x-kubernetes-validations:
                - rule: self.keep.min <= self.keep.max
                  fieldPath: .keep.min
                  messageExpression: "'must not be more than max, which is %d'.format([self.keep.max])"
              properties:
                volume:
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: a backup cannot move to another volume
                destination:
                  type: string
                  maxLength: 1024
                  x-kubernetes-validations:
                    - rule: self.startsWith('s3://') || self.startsWith('gs://')
                      message: must be an s3:// or gs:// address
                keep:
                  type: object
                  default: {}
                  properties:
                    min: {type: integer, minimum: 1, default: 1}
                    max: {type: integer, minimum: 1, default: 7}
            status:
              type: object
              properties:
                completed:
                  type: integer
                  x-kubernetes-validations:
                    - rule: self >= oldSelf
                      message: the count cannot go down
              x-kubernetes-validations:
                - rule: "!has(oldSelf.completed) || has(self.completed)"
                  message: the count cannot be removed
          x-kubernetes-validations:
            - rule: "!has(oldSelf.status) || has(self.status)"
              message: the status cannot be removed
