# What the webhook does, from end to end. Start here; the other files go through it rule by rule.
apiVersion: preadmit/v1
kind: AdmissionTest
policies: [policies]
cluster: [crd.yaml, subscriptions.yaml]
cases:
  - name: "1: a bare machine gets its defaults"
    object: fixtures/machine.yaml
    expect: {outcome: allow, object: fixtures/stored.yaml, idempotent: true}
  - name: "2: the top-level network fields move into one interface"
    object: {from: fixtures/machine.yaml, patch: {spec: {subnetName: a, acceleratedNetworking: true}}}
    expect:
      outcome: allow
      contains:
        spec:
          networkInterfaces: [{subnetName: a, acceleratedNetworking: true, privateIPConfigs: 1}]
      absent: [/spec/subnetName, /spec/acceleratedNetworking]
      idempotent: true
  - name: "3: a top-level subnet and an interface conflict"
    object: {from: fixtures/machine.yaml, patch: {spec: {subnetName: a, networkInterfaces: [{subnetName: b}]}}}
    expect: {outcome: deny, code: 422, reason: Invalid, message: "networkInterfaces: cannot be given with the top-level subnetName"}
  - name: "4: data disks take the free LUNs in order"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          dataDisks:
            - {nameSuffix: a, diskSizeGB: 8}
            - {nameSuffix: b, diskSizeGB: 8, lun: 0}
            - {nameSuffix: c, diskSizeGB: 8}
            - {nameSuffix: d, diskSizeGB: 8, lun: 2}
    expect:
      outcome: allow
      contains:
        spec:
          dataDisks:
            - {lun: 1, cachingType: ReadWrite}
            - {lun: 0, cachingType: ReadWrite}
            - {lun: 3, cachingType: ReadWrite}
            - {lun: 2, cachingType: ReadWrite}
      idempotent: true
  - name: "5: an ultra disk cannot cache"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          dataDisks:
            - {nameSuffix: a, diskSizeGB: 8, cachingType: ReadWrite, managedDisk: {storageAccountType: UltraSSD_LRS}}
    expect: {outcome: deny, message: "dataDisks: the cachingType of an UltraSSD_LRS disk must be None"}
  - name: "6: an image has one source"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          image: {id: x, marketplace: {publisher: p, offer: o, sku: s, version: v}}
    expect: {outcome: deny, message: "image: give exactly one"}
  - name: "7: a user-assigned identity needs a list"
    object: {from: fixtures/machine.yaml, patch: {spec: {identity: UserAssigned}}}
    expect: {outcome: deny, message: "userAssignedIdentities: the identity UserAssigned needs at least one"}
  - name: "8: an encrypted disk needs secure boot"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: DiskWithVMGuestState}
          securityProfile: {securityType: ConfidentialVM, uefiSettings: {vTpmEnabled: true, secureBootEnabled: false}}
    expect: {outcome: deny, message: "secureBootEnabled must be true"}
  - name: "8: encrypted guest state alone does not"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: VMGuestStateOnly}
          securityProfile: {securityType: ConfidentialVM, uefiSettings: {vTpmEnabled: true, secureBootEnabled: false}}
    expect: allow
  - name: "9: a spot machine with a local disk is deleted on eviction"
    object: {from: fixtures/machine.yaml, patch: {spec: {spotVMOptions: {}, osDisk: {diffDiskSettings: {option: Local}}}}}
    expect:
      outcome: allow
      contains:
        spec:
          spotVMOptions: {evictionPolicy: Delete}
  - name: "10: a public IP cannot be added"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {allocatePublicIP: true}}}
    expect: {outcome: deny, message: "spec.allocatePublicIP: field is immutable, unable to assign a value if it was already empty"}
  - name: "10: false is the same as absent"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {allocatePublicIP: false}}}
    expect: allow
  - name: "11: an old machine is migrated by any update"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: null, subnetName: a, acceleratedNetworking: true}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: null, subnetName: a, acceleratedNetworking: true}}}
    expect:
      outcome: allow
      contains:
        spec:
          networkInterfaces: [{subnetName: a, acceleratedNetworking: true, privateIPConfigs: 1}]
      absent: [/spec/subnetName, /spec/acceleratedNetworking]
  - name: "12: diagnostics can be set once"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {diagnostics: null}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {diagnostics: {boot: {storageAccountType: Disabled}}}}}
    expect: allow
  - name: "12: but not changed"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {diagnostics: {boot: {storageAccountType: Disabled}}}}}
    expect: {outcome: deny, message: "spec.diagnostics: field is immutable"}
  - name: "13: the first subnet can be filled in"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{subnetName: a}]}}}
    expect: allow
  - name: "13: but not changed"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{subnetName: a, privateIPConfigs: 1}]}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {networkInterfaces: [{subnetName: b}]}}}
    expect: {outcome: deny, message: "spec.networkInterfaces: field is immutable"}
  - name: "14: the size can change"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {spec: {vmSize: Standard_D4s_v3}}}
    expect: {outcome: allow, unchanged: true}
  - name: "14: no policy stands in the way of a delete"
    oldObject: fixtures/stored.yaml
    expect: {outcome: skip, allowed: true}
