{{- if .Values.policy.enabled }}
{{- $name := include "guard.fullname" . }}
apiVersion: {{ include "guard.policyApiVersion" . }}
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "guard.labels" . | nindent 4 }}
  {{- with .Values.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  failurePolicy: {{ .Values.policy.failurePolicy | default "Fail" }}
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: {{ .Values.policy.operations | toJson }}
        resources: [deployments]
    {{- with .Values.policy.namespaceSelector }}
    namespaceSelector:
      {{- toYaml . | nindent 6 }}
    {{- end }}
  variables:
    - name: pod
      expression: object.spec.template.spec
    - name: exempt
      expression: {{ .Values.policy.exempt | toJson | quote }}
    {{- range $key, $value := .Values.policy.flags }}
    - name: {{ $key }}
      expression: "{{ $value }}"
    {{- end }}
  validations:
    - expression: object.spec.replcas <= {{ .Values.policy.maxReplicas }}
      message: {{ .Values.policy.message | quote }}
    - expression: variables.aFlagFromValues || object.metadata.name in variables.exempt
    - expression: >-
        variables.pod.containers.all(c,
          {{- range .Values.policy.registries }}
          c.imgae.startsWith('{{ . }}/') ||
          {{- end }}
          false)
    {{- if .Values.policy.strict }}
    - expression: "!has(variables.pod.hostPID)"
    {{- else }}
    - expression: "!has(variables.pod.hostNetwrok)"
    {{- end }}
    - expression: |
        {{- include "guard.rule" . | nindent 8 }}
        && objetc.metadata.name.matches({{ .Values.policy.pattern | squote }})
    - expression: {{ .Values.policy.guard }} && object.metadata.labels.{{ .Values.policy.label }} != ''
    - expression: request.userInfo.username in [{{ range $i, $u := .Values.users }}{{ if $i }}, {{ end }}{{ $u | squote }}{{ end }}]
      reason: {{ .Values.policy.reason }}
    {{- with .Values.policy.extra }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
spec:
  policyName: {{ $name }}
  validationActions:
    {{- toYaml .Values.policy.actions | nindent 4 }}
{{- end }}
