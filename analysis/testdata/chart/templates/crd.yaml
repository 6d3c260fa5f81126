{{- if .Values.crds.install }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.{{ .Values.group }}
  annotations:
    {{- if .Values.crds.keep }}
    helm.sh/resource-policy: keep
    {{- end }}
spec:
  group: {{ .Values.group }}
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: {{ .Values.crds.served }}
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [size]
              x-kubernetes-validations:
                - rule: self.sise <= {{ .Values.maxSize }}
              properties:
                size: {type: integer, default: {{ .Values.defaultSize }}}
                hosts:
                  type: array
                  maxItems: {{ .Values.maxHosts }}
                  items:
                    type: string
                    maxLength: {{ .Values.maxHostLength }}
                  x-kubernetes-validations:
                    - rule: self.all(h, h.matches('^[a-z0-9.-]+$'))
{{- end }}
