# D7. It is a policy of its own because one whose param is missing is skipped whole, and the other defaults must still
# run. It gives the same result before and after them: the server promises no order.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: azuremachine-role-scope
spec:
  failurePolicy: Fail
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: [v1beta1]
        resources: [azuremachines]
        operations: [CREATE, UPDATE]
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConditions:
    - name: system-assigned
      expression: has(object.spec) && object.spec.identity == 'SystemAssigned'
    - name: at-most-one-role-name
      expression: >-
        object.?spec.?roleAssignmentName.orValue('') == '' ||
        object.?spec.?systemAssignedIdentityRole.?name.orValue('') == ''
  variables:
    - name: subscription
      expression: params.?data[?object.metadata.?labels[?'cluster.x-k8s.io/cluster-name'].orValue('')].orValue('')
    - name: scope
      expression: "'/subscriptions/' + variables.subscription + '/'"
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          variables.subscription == '' || object.spec.?systemAssignedIdentityRole.?scope.orValue('') != '' ? Object{} :
          Object{spec: Object.spec{systemAssignedIdentityRole: Object.spec.systemAssignedIdentityRole{scope: variables.scope}}}

    # The identifier is that of Azure's built-in Contributor role.
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          variables.subscription == '' || object.spec.?systemAssignedIdentityRole.?definitionID.orValue('') != '' ? Object{} :
          Object{spec: Object.spec{systemAssignedIdentityRole: Object.spec.systemAssignedIdentityRole{
            definitionID: variables.scope + 'providers/Microsoft.Authorization/roleDefinitions/b24988ac-6180-42a0-ab88-20f7382dd24c'
          }}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: azuremachine-role-scope
spec:
  policyName: azuremachine-role-scope
  # With no namespace here, the ConfigMap is looked for in the machine's.
  paramRef: {name: azure-subscriptions, parameterNotFoundAction: Allow}
