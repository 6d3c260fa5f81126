apiVersion: admission.k8s.io/v1
kind: AdmissionReview
request:
  operation: UPDATE
  subResource: scale
  object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: web, namespace: shop}, spec: {}}
