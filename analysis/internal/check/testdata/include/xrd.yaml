apiVersion: apiextensions.crossplane.io/$1
kind: CompositeResourceDefinition
metadata: {name: xqueues.example.com}
spec:
  group: example.com
  names: {kind: XQueue, plural: xqueues}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
     openAPIV3Schema:
      type: object
      properties:
       spec:
        type: object
