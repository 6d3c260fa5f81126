apiVersion: apiserver.config.k8s.io/v1beta1
kind: AuthorizationConfiguration
authorizers:
  - type: Webhook
    name: gate
    webhook:
      timeout: 3s
      subjectAccessReviewVersion: v1
      matchConditionSubjectAccessReviewVersion: v1
      failurePolicy: $1
      connectionInfo: {type: KubeConfigFile, kubeConfigFile: /etc/kubernetes/gate.yaml}
      matchConditions:
