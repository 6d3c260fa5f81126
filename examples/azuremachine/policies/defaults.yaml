# The webhook's defaults. Each mutation sees what those before it did.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: azuremachine-defaults
spec:
  failurePolicy: Fail
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: [v1beta1]
        resources: [azuremachines]
        operations: [CREATE, UPDATE]
  matchConditions:
    # Mutation comes before the schema is checked. A machine without these is refused later.
    - name: has-os-disk
      expression: has(object.spec) && has(object.spec.osDisk)
  variables:
    - name: disks
      expression: object.spec.?dataDisks.orValue([])
    - name: disksWithoutLun
      expression: variables.disks.transformList(i, disk, !has(disk.lun), i)
    - name: freeLuns
      expression: lists.range(size(variables.disks)).filter(lun, !variables.disks.exists(disk, disk.?lun.orValue(-1) == lun))
    - name: interfaces
      expression: object.spec.?networkInterfaces.orValue([])
    - name: subnet
      expression: object.spec.?subnetName.orValue('')
  mutations:
    # D3
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          object.spec.osDisk.?cachingType.orValue('') != '' ? Object{} :
          Object{spec: Object.spec{osDisk: Object.spec.osDisk{cachingType: 'None'}}}

    # D4: the k-th disk without a LUN takes the k-th free one. The list is atomic, so only a JSON patch can reach into it.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.disksWithoutLun.transformList(k, i,
            JSONPatch{op: 'add', path: '/spec/dataDisks/' + string(i) + '/lun', value: variables.freeLuns[k]})

    # D5
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.disks.transformList(i, disk, disk.?cachingType.orValue('') == '', JSONPatch{
            op: 'add',
            path: '/spec/dataDisks/' + string(i) + '/cachingType',
            value: disk.?managedDisk.?storageAccountType.orValue('') == 'UltraSSD_LRS' ? 'None' : 'ReadWrite'
          })

    # D6: a system-assigned identity has a role...
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          object.spec.identity == 'SystemAssigned' && !has(object.spec.systemAssignedIdentityRole)
            ? [JSONPatch{op: 'add', path: '/spec/systemAssignedIdentityRole', value: {}}]
            : []

    # ...which takes over the name from the older field. A machine that has both names is left for C16 to refuse.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          object.spec.identity == 'SystemAssigned' && object.spec.?roleAssignmentName.orValue('') != '' &&
          object.spec.?systemAssignedIdentityRole.?name.orValue('') == ''
            ? [JSONPatch{op: 'move', from: '/spec/roleAssignmentName', path: '/spec/systemAssignedIdentityRole/name'}]
            : []

    # D8
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          !has(object.spec.spotVMOptions) || has(object.spec.spotVMOptions.evictionPolicy) ? Object{} :
          Object{spec: Object.spec{spotVMOptions: Object.spec.spotVMOptions{
            evictionPolicy: object.spec.osDisk.?diffDiskSettings.?option.orValue('') == 'Local' ? 'Delete' : 'Deallocate'
          }}}

    # D9
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          object.spec.?diagnostics.?boot.hasValue() ? Object{} :
          Object{spec: Object.spec{diagnostics: Object.spec.diagnostics{
            boot: Object.spec.diagnostics.boot{storageAccountType: 'Managed'}
          }}}

    # D10: the older top-level fields become the one interface.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          size(variables.interfaces) > 0 ? [] :
          [JSONPatch{op: 'add', path: '/spec/networkInterfaces', value: [{}]}] +
          (has(object.spec.subnetName)
            ? [JSONPatch{op: 'move', from: '/spec/subnetName', path: '/spec/networkInterfaces/0/subnetName'}]
            : []) +
          (has(object.spec.acceleratedNetworking)
            ? [JSONPatch{op: 'move', from: '/spec/acceleratedNetworking', path: '/spec/networkInterfaces/0/acceleratedNetworking'}]
            : [])

    # D11. A top-level field that D10 has left is in conflict with the list, and then nothing is defaulted.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.subnet != '' || has(object.spec.acceleratedNetworking) ? [] :
          variables.interfaces.transformList(i, nic, nic.?privateIPConfigs.orValue(0) == 0,
            JSONPatch{op: 'add', path: '/spec/networkInterfaces/' + string(i) + '/privateIPConfigs', value: 1})
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: azuremachine-defaults
spec:
  policyName: azuremachine-defaults
