# What cannot change. The webhook compares Go structs, in which "", false and [] are the same as a missing field.
# CEL compares what was sent, so the variables level those differences. Most are a pair: [old, new].
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: azuremachine-update
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: [v1beta1]
        resources: [azuremachines]
        operations: [UPDATE]
  matchConditions:
    - name: has-spec
      expression: has(oldObject.spec) && has(object.spec)
  variables:
    - name: old
      expression: oldObject.spec
    - name: new
      expression: object.spec
    - name: specs
      expression: "[variables.old, variables.new]"
    - name: roles
      expression: >-
        variables.specs.map(spec, spec.?systemAssignedIdentityRole.optMap(role,
          [role.?name.orValue(''), role.?scope.orValue(''), role.?definitionID.orValue('')]))
    - name: spotOptions
      expression: >-
        variables.specs.map(spec, spec.?spotVMOptions.optMap(spot,
          [dyn(spot.?evictionPolicy), dyn(spot.?maxPrice.optMap(price, quantity(string(price))))]))
    # On each side, the OS disk and then the data disks. Only a managedDisk has strings that can be empty.
    - name: disks
      expression: >-
        variables.specs.map(spec, ([spec.osDisk] + spec.?dataDisks.orValue([])).map(disk, [
          dyn(disk.transformMap(field, value, field != 'managedDisk', value)),
          dyn(disk.?managedDisk.optMap(managed, managed.?storageAccountType.orValue(''))),
          dyn(disk.?managedDisk.?diskEncryptionSet.optMap(keys, keys.?id.orValue(''))),
          dyn(disk.?managedDisk.?securityProfile.optMap(profile, profile.?securityEncryptionType.orValue(''))),
          dyn(disk.?managedDisk.?securityProfile.?diskEncryptionSet.optMap(keys, keys.?id.orValue('')))
        ]))
    - name: interfaces
      expression: >-
        variables.specs.map(spec, spec.?networkInterfaces.orValue([]).map(nic, {
          'subnet': dyn(nic.?subnetName.orValue('')),
          'accelerated': dyn(nic.?acceleratedNetworking),
          'addresses': dyn(nic.?privateIPConfigs.orValue(0))
        }))
    # The old interfaces as D10 and D11 would leave them.
    - name: migratedInterfaces
      expression: >-
        size(variables.interfaces[0]) == 0 ? [{
          'subnet': dyn(variables.old.?subnetName.orValue('')),
          'accelerated': dyn(variables.old.?acceleratedNetworking),
          'addresses': dyn(1)
        }] :
        variables.old.?subnetName.orValue('') != '' || has(variables.old.acceleratedNetworking) ? variables.interfaces[0] :
        variables.interfaces[0].map(nic, {
          'subnet': nic.subnet, 'accelerated': nic.accelerated, 'addresses': dyn(nic.addresses == 0 ? 1 : nic.addresses)
        })
    # For messages: the names of the fields that are not empty, and the webhook's words for a change to each.
    - name: filled
      expression: >-
        variables.specs.map(spec, spec.filter(field,
          field == 'acceleratedNetworking' || !(spec[field] in [dyn(''), dyn(false), dyn([])])))
    - name: complaint
      expression: >-
        variables.filled.flatten().distinct().transformMapEntry(i, field, {field: 'field is immutable' + (
          !(field in variables.filled[0]) ? ', unable to assign a value if it was already empty' :
          !(field in variables.filled[1]) ? ', unable to set an empty value if it was already set' : '')})
  validations:
    # U1
    - expression: variables.old.?image == variables.new.?image
      messageExpression: "'spec.image: ' + variables.complaint.image"
    - expression: variables.roles[0] == variables.roles[1]
      messageExpression: "'spec.systemAssignedIdentityRole: ' + variables.complaint.systemAssignedIdentityRole"
    - expression: variables.spotOptions[0] == variables.spotOptions[1]
      messageExpression: "'spec.spotVMOptions: ' + variables.complaint.spotVMOptions"
    - expression: variables.old.?securityProfile == variables.new.?securityProfile
      messageExpression: "'spec.securityProfile: ' + variables.complaint.securityProfile"
    - expression: variables.disks[0][0] == variables.disks[1][0]
      message: "spec.osDisk: field is immutable"
    # U2
    - expression: variables.old.identity == variables.new.identity
      message: "spec.identity: field is immutable"
    - expression: variables.old.?roleAssignmentName.orValue('') == variables.new.?roleAssignmentName.orValue('')
      messageExpression: "'spec.roleAssignmentName: ' + variables.complaint.roleAssignmentName"
    - expression: variables.old.?sshPublicKey.orValue('') == variables.new.?sshPublicKey.orValue('')
      messageExpression: "'spec.sshPublicKey: ' + variables.complaint.sshPublicKey"
    # U3
    - expression: variables.old.?allocatePublicIP.orValue(false) == variables.new.?allocatePublicIP.orValue(false)
      messageExpression: "'spec.allocatePublicIP: ' + variables.complaint.allocatePublicIP"
    - expression: variables.old.?enableIPForwarding.orValue(false) == variables.new.?enableIPForwarding.orValue(false)
      messageExpression: "'spec.enableIPForwarding: ' + variables.complaint.enableIPForwarding"
    # U4
    - expression: variables.old.?userAssignedIdentities.orValue([]) == variables.new.?userAssignedIdentities.orValue([])
      messageExpression: "'spec.userAssignedIdentities: ' + variables.complaint.userAssignedIdentities"
    - expression: variables.disks[0].slice(1, size(variables.disks[0])) == variables.disks[1].slice(1, size(variables.disks[1]))
      messageExpression: "'spec.dataDisks: ' + variables.complaint.dataDisks"
    # U5: it can be removed, as D10 does.
    - expression: "!has(variables.new.acceleratedNetworking) || variables.old.?acceleratedNetworking == variables.new.?acceleratedNetworking"
      messageExpression: "'spec.acceleratedNetworking: ' + variables.complaint.acceleratedNetworking"
    # U6: it can be set once.
    - expression: "!has(variables.old.diagnostics) || variables.old.?diagnostics == variables.new.?diagnostics"
      messageExpression: "'spec.diagnostics: ' + variables.complaint.diagnostics"
    # U7: an old machine can be migrated, and the controller can fill in the first subnet.
    - expression: >-
        variables.interfaces[0] == variables.interfaces[1] ||
        size(variables.migratedInterfaces) == size(variables.interfaces[1]) &&
        variables.migratedInterfaces.all(i, was,
          (was.subnet == variables.interfaces[1][i].subnet || i == 0 && was.subnet == '') &&
          was.accelerated == variables.interfaces[1][i].accelerated &&
          was.addresses == variables.interfaces[1][i].addresses)
      message: "spec.networkInterfaces: field is immutable"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: azuremachine-update
spec:
  policyName: azuremachine-update
  validationActions: [Deny]
