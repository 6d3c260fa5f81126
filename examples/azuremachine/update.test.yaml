# policies/update.yaml: what can change, and what only looks like a change.
apiVersion: preadmit/v1
kind: AdmissionTest
policies: [policies]
cluster: [crd.yaml, subscriptions.yaml]
cases:
  - name: "U1: the image stays"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {image: {id: x}}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {image: {id: x}}}}
    expect: allow
  - name: "U1: the image is set"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {image: {id: x}}}}
    expect: {outcome: deny, message: "spec.image: field is immutable, unable to assign a value if it was already empty"}
  - name: "U1: the image is unset"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {image: {id: x}}}}
    object: fixtures/stored.yaml
    expect: {outcome: deny, message: "spec.image: field is immutable, unable to set an empty value if it was already set"}
  - name: "U1: the image is changed"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {image: {id: x}}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {image: {id: z}}}}
    expect: {outcome: deny, message: "spec.image: field is immutable"}
  - name: "U1: the role is changed"
    oldObject:
      from: fixtures/stored.yaml
      patch:
        spec:
          identity: SystemAssigned
          systemAssignedIdentityRole: {name: c6e3443d-bc11-4335-8819-ab6637b10586, scope: s, definitionID: d}
    object:
      from: fixtures/stored.yaml
      patch:
        spec:
          identity: SystemAssigned
          systemAssignedIdentityRole: {name: c6e3443d-bc11-4335-8819-ab6637b10586, scope: t, definitionID: d}
    expect: {outcome: deny, message: "spec.systemAssignedIdentityRole: field is immutable"}
  - name: "U1: an empty string in the role is no change"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {systemAssignedIdentityRole: {scope: s}}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {systemAssignedIdentityRole: {scope: s, name: ""}}}}
    expect: allow
  - name: "U1: an empty role is one"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {systemAssignedIdentityRole: {}}}}
    expect: {outcome: deny, message: "spec.systemAssignedIdentityRole: field is immutable, unable to assign a value if it was already empty"}
  - name: "U1: the price is changed"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {spotVMOptions: {evictionPolicy: Delete, maxPrice: "0.5"}}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {spotVMOptions: {evictionPolicy: Delete, maxPrice: "0.6"}}}}
    expect: {outcome: deny, message: "spec.spotVMOptions: field is immutable"}
  - name: "U1: the price is spelt another way"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {spotVMOptions: {evictionPolicy: Delete, maxPrice: "0.5"}}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {spotVMOptions: {evictionPolicy: Delete, maxPrice: 500m}}}}
    expect: allow
  - name: "U1: the price becomes a number"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {spotVMOptions: {evictionPolicy: Delete, maxPrice: "2"}}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {spotVMOptions: {evictionPolicy: Delete, maxPrice: 2}}}}
    expect: allow
  - name: "U1: an empty security profile is set"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {securityProfile: {}}}}
    expect: {outcome: deny, message: "spec.securityProfile: field is immutable, unable to assign a value if it was already empty"}
  - name: "U1: false in it is a value"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {securityProfile: {}}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {securityProfile: {encryptionAtHost: false}}}}
    expect: {outcome: deny, message: "spec.securityProfile: field is immutable"}
  - name: "U1: the OS disk grows"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {osDisk: {diskSizeGB: 30}}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {osDisk: {diskSizeGB: 60}}}}
    expect: {outcome: deny, message: "spec.osDisk: field is immutable"}
  - name: "U1: its storage type is changed"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {osDisk: {managedDisk: {storageAccountType: Standard_LRS}}}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {osDisk: {managedDisk: {storageAccountType: Premium_LRS}}}}}
    expect: {outcome: deny, message: "spec.osDisk: field is immutable"}
  - name: "U1: its keys are changed"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {osDisk: {managedDisk: {diskEncryptionSet: {id: k}}}}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {osDisk: {managedDisk: {diskEncryptionSet: {id: l}}}}}}
    expect: {outcome: deny, message: "spec.osDisk: field is immutable"}
  - name: "U1: its encryption type is changed"
    oldObject:
      from: fixtures/stored.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: VMGuestStateOnly}
    object:
      from: fixtures/stored.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: DiskWithVMGuestState}
    expect: {outcome: deny, message: "spec.osDisk: field is immutable"}
  - name: "U1: its confidential keys are changed"
    oldObject:
      from: fixtures/stored.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: DiskWithVMGuestState, diskEncryptionSet: {id: k}}
    object:
      from: fixtures/stored.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: DiskWithVMGuestState, diskEncryptionSet: {id: l}}
    expect: {outcome: deny, message: "spec.osDisk: field is immutable"}
  - name: "U1: empty strings in it are no change"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {osDisk: {managedDisk: {diskEncryptionSet: {}}}}}}
    object:
      from: fixtures/stored.yaml
      patch:
        spec:
          osDisk: {managedDisk: {storageAccountType: "", diskEncryptionSet: {id: ""}}}
    expect: allow
  - name: "U2: the identity is changed"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {identity: UserAssigned}}}
    expect: {outcome: deny, message: "spec.identity: field is immutable"}
  - name: "U2: a role name is set"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {roleAssignmentName: c6e3443d-bc11-4335-8819-ab6637b10586}}}
    expect: {outcome: deny, message: "spec.roleAssignmentName: field is immutable, unable to assign a value if it was already empty"}
  - name: "U2: an empty one is not"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {roleAssignmentName: ""}}}
    expect: allow
  - name: "U2: the key is changed"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {sshPublicKey: b3RoZXI=}}}
    expect: {outcome: deny, message: "spec.sshPublicKey: field is immutable"}
  - name: "U2: the key is left out"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {sshPublicKey: null}}}
    expect: {outcome: deny, message: "spec.sshPublicKey: field is immutable, unable to set an empty value if it was already set"}
  - name: "U3: the public IP is turned off"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {allocatePublicIP: true}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {allocatePublicIP: false}}}
    expect: {outcome: deny, message: "spec.allocatePublicIP: field is immutable, unable to set an empty value if it was already set"}
  - name: "U3: forwarding is turned on"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {enableIPForwarding: false}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {enableIPForwarding: true}}}
    expect: {outcome: deny, message: "spec.enableIPForwarding: field is immutable, unable to assign a value if it was already empty"}
  - name: "U4: identities change places"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {userAssignedIdentities: [{providerID: a}, {providerID: b}]}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {userAssignedIdentities: [{providerID: b}, {providerID: a}]}}}
    expect: {outcome: deny, message: "spec.userAssignedIdentities: field is immutable"}
  - name: "U4: empty lists are no change"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {userAssignedIdentities: [], dataDisks: []}}}
    expect: allow
  - name: "U4: disks stay, once they are defaulted"
    oldObject:
      from: fixtures/stored.yaml
      patch:
        spec:
          dataDisks:
            - {nameSuffix: a, diskSizeGB: 8, lun: 0, cachingType: None}
    object:
      from: fixtures/stored.yaml
      patch:
        spec:
          dataDisks:
            - {nameSuffix: a, diskSizeGB: 8, cachingType: None}
    expect: allow
  - name: "U4: disks change places"
    oldObject:
      from: fixtures/stored.yaml
      patch:
        spec:
          dataDisks:
            - {nameSuffix: a, diskSizeGB: 8, lun: 0, cachingType: None}
            - {nameSuffix: b, diskSizeGB: 8, lun: 1, cachingType: None}
    object:
      from: fixtures/stored.yaml
      patch:
        spec:
          dataDisks:
            - {nameSuffix: b, diskSizeGB: 8, lun: 1, cachingType: None}
            - {nameSuffix: a, diskSizeGB: 8, lun: 0, cachingType: None}
    expect: {outcome: deny, message: "spec.dataDisks: field is immutable"}
  - name: "U4: a disk is added"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {dataDisks: [{nameSuffix: a, diskSizeGB: 8, lun: 0, cachingType: None}]}}}
    expect: {outcome: deny, message: "spec.dataDisks: field is immutable, unable to assign a value if it was already empty"}
  - name: "U4: the disks are removed"
    oldObject:
      from: fixtures/stored.yaml
      patch:
        spec:
          dataDisks: [{nameSuffix: a, diskSizeGB: 8, lun: 0, cachingType: None}]
    object: {from: fixtures/stored.yaml, patch: {spec: {dataDisks: []}}}
    expect: {outcome: deny, message: "spec.dataDisks: field is immutable, unable to set an empty value if it was already set"}
  - name: "U5: acceleration stays"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {acceleratedNetworking: true}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {acceleratedNetworking: true}}}
    expect: allow
  - name: "U5: it is removed"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {acceleratedNetworking: true}}}
    object: fixtures/stored.yaml
    expect: allow
  - name: "U5: false is set"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {acceleratedNetworking: false}}}
    expect: {outcome: deny, message: "spec.acceleratedNetworking: field is immutable, unable to assign a value if it was already empty"}
  - name: "U5: it is flipped"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {acceleratedNetworking: true}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {acceleratedNetworking: false}}}
    expect: {outcome: deny, message: "spec.acceleratedNetworking: field is immutable"}
  - name: "U6: diagnostics that are left out come back as the default"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {diagnostics: {boot: {storageAccountType: Disabled}}}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {diagnostics: null}}}
    expect: {outcome: deny, message: "spec.diagnostics: field is immutable"}
  - name: "U7: an interface is added"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{privateIPConfigs: 1}, {privateIPConfigs: 1}]}}}
    expect: {outcome: deny, message: "spec.networkInterfaces: field is immutable"}
  - name: "U7: it gets another address"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{privateIPConfigs: 2}]}}}
    expect: {outcome: deny, message: "spec.networkInterfaces: field is immutable"}
  - name: "U7: false in it is a value"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{acceleratedNetworking: false}]}}}
    expect: {outcome: deny, message: "spec.networkInterfaces: field is immutable"}
  - name: "U7: the second subnet cannot be filled in"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{privateIPConfigs: 1}, {privateIPConfigs: 1}]}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{privateIPConfigs: 1}, {subnetName: a}]}}}
    expect: {outcome: deny, message: "spec.networkInterfaces: field is immutable"}
  - name: "U7: an old interface gets its default address"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{subnetName: a}]}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{subnetName: a}]}}}
    expect: allow
  - name: "U7: unless the old machine was in conflict"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {subnetName: a, networkInterfaces: [{subnetName: b}]}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{subnetName: b}]}}}
    expect: {outcome: deny, message: "spec.networkInterfaces: field is immutable"}
  - name: "U7: a migration cannot change the subnet"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: null, subnetName: a, acceleratedNetworking: true}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{subnetName: b, acceleratedNetworking: true}]}}}
    expect: {outcome: deny, message: "spec.networkInterfaces: field is immutable"}
  - name: the provider ID and the top-level subnet can change
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {providerID: azure:///subscriptions/s, subnetName: a}}}
    expect: allow
  - name: "U7: top-level acceleration was a conflict too"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {acceleratedNetworking: true, networkInterfaces: [{subnetName: b}]}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{subnetName: b}]}}}
    expect: {outcome: deny, message: "spec.networkInterfaces: field is immutable"}
  - name: the spec cannot be removed
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: null}}
    expect: {outcome: deny, message: "spec: is required"}
  - name: a machine that was stored with no spec can be given one
    oldObject: {from: fixtures/stored.yaml, patch: {spec: null}}
    object: fixtures/stored.yaml
    expect: allow
