# policies/create.yaml: for each check, what it refuses and the nearest thing that it allows.
apiVersion: preadmit/v1
kind: AdmissionTest
policies: [policies]
cluster: [crd.yaml, subscriptions.yaml]
cases:
  - name: "C1: an image by ID"
    object: {from: fixtures/machine.yaml, patch: {spec: {image: {id: x}}}}
    expect: allow
  - name: "C1: an image from the marketplace"
    object: {from: fixtures/machine.yaml, patch: {spec: {image: {marketplace: {publisher: p, offer: o, sku: s, version: v}}}}}
    expect: allow
  - name: "C1: an image from a shared gallery"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          image: {sharedGallery: {subscriptionID: s, resourceGroup: r, gallery: g, name: i, version: v}}
    expect: allow
  - name: "C1: an image with no source"
    object: {from: fixtures/machine.yaml, patch: {spec: {image: {}}}}
    expect: {outcome: deny, message: "image: give exactly one"}
  - name: "C1: an empty ID"
    object: {from: fixtures/machine.yaml, patch: {spec: {image: {id: ""}}}}
    expect: {outcome: deny, message: "image: id cannot be empty"}
  - name: "C2: the schema refuses an empty publisher"
    object: {from: fixtures/machine.yaml, patch: {spec: {image: {marketplace: {publisher: "", offer: o, sku: s, version: v}}}}}
    expect: {outcome: deny, message: "spec.image.marketplace.publisher"}
  - name: "C2: and a shared gallery with no version"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          image: {sharedGallery: {subscriptionID: s, resourceGroup: r, gallery: g, name: i}}
    expect: {outcome: deny, message: "spec.image.sharedGallery.version"}
  - name: "C3: a public gallery"
    object: {from: fixtures/machine.yaml, patch: {spec: {image: {computeGallery: {gallery: g, name: i, version: v}}}}}
    expect: allow
  - name: "C3: a private gallery"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          image: {computeGallery: {gallery: g, name: i, version: v, subscriptionID: s, resourceGroup: r}}
    expect: allow
  - name: "C3: half of one"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          image: {computeGallery: {gallery: g, name: i, version: v, subscriptionID: s}}
    expect: {outcome: deny, message: "both subscriptionID and resourceGroup"}
  - name: "C4: the smallest OS disk"
    object: {from: fixtures/machine.yaml, patch: {spec: {osDisk: {diskSizeGB: 1}}}}
    expect: allow
  - name: "C4: the largest"
    object: {from: fixtures/machine.yaml, patch: {spec: {osDisk: {diskSizeGB: 2048}}}}
    expect: allow
  - name: "C4: too small"
    object: {from: fixtures/machine.yaml, patch: {spec: {osDisk: {diskSizeGB: 0}}}}
    expect: {outcome: deny, message: "from 1 to 2048"}
  - name: "C4: too large"
    object: {from: fixtures/machine.yaml, patch: {spec: {osDisk: {diskSizeGB: 2049}}}}
    expect: {outcome: deny, message: "from 1 to 2048"}
  - name: "C4: no OS type"
    object: {from: fixtures/machine.yaml, patch: {spec: {osDisk: {osType: ""}}}}
    expect: {outcome: deny, message: "osType cannot be empty"}
  - name: "C5: the schema refuses another caching type"
    object: {from: fixtures/machine.yaml, patch: {spec: {osDisk: {cachingType: WriteOnly}}}}
    expect: {outcome: deny, message: "spec.osDisk.cachingType"}
  - name: "C6: a managed OS disk"
    object: {from: fixtures/machine.yaml, patch: {spec: {osDisk: {managedDisk: {storageAccountType: StandardSSD_ZRS}}}}}
    expect: allow
  - name: "C6: with no storage type"
    object: {from: fixtures/machine.yaml, patch: {spec: {osDisk: {managedDisk: {}}}}}
    expect: {outcome: deny, message: "osDisk: managedDisk.storageAccountType must be one of Standard_LRS, "}
  - name: "C6: an ultra OS disk"
    object: {from: fixtures/machine.yaml, patch: {spec: {osDisk: {managedDisk: {storageAccountType: UltraSSD_LRS}}}}}
    expect: {outcome: deny, message: "for data disks only"}
  - name: "C6: a data disk of an unknown type"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          dataDisks: [{nameSuffix: a, diskSizeGB: 8, managedDisk: {storageAccountType: Tape}}]
    expect: {outcome: deny, message: "dataDisks: managedDisk.storageAccountType must be one of"}
  - name: "C7: an encryption set"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          osDisk: {managedDisk: {storageAccountType: Premium_LRS, diskEncryptionSet: {id: k}}}
    expect: allow
  - name: "C7: on a local disk"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          osDisk:
            diffDiskSettings: {option: Local}
            managedDisk: {storageAccountType: Premium_LRS, diskEncryptionSet: {id: k}}
    expect: {outcome: deny, message: "cannot have a diskEncryptionSet"}
  - name: "C8: a confidential disk with its own keys"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: DiskWithVMGuestState, diskEncryptionSet: {id: k}}
          securityProfile: {securityType: ConfidentialVM, uefiSettings: {vTpmEnabled: true, secureBootEnabled: true}}
    expect: allow
  - name: "C8: keys for guest state alone"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: VMGuestStateOnly, diskEncryptionSet: {id: k}}
          securityProfile: {securityType: ConfidentialVM, uefiSettings: {vTpmEnabled: true, secureBootEnabled: true}}
    expect: {outcome: deny, message: "needs the securityEncryptionType DiskWithVMGuestState"}
  - name: "C9: nothing is checked with no security profile"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: DiskWithVMGuestState}
    expect: allow
  - name: "C9: nor with no encryption type"
    object: {from: fixtures/machine.yaml, patch: {spec: {securityProfile: {encryptionAtHost: true}}}}
    expect: allow
  - name: "C9: another security type"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: VMGuestStateOnly}
          securityProfile: {securityType: TrustedLaunch, uefiSettings: {vTpmEnabled: true}}
    expect: {outcome: deny, message: "must be ConfidentialVM"}
  - name: "C9: no UEFI settings"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: VMGuestStateOnly}
          securityProfile: {securityType: ConfidentialVM}
    expect: {outcome: deny, message: "vTpmEnabled must be true"}
  - name: "C9: no vTPM"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: VMGuestStateOnly}
          securityProfile: {securityType: ConfidentialVM, uefiSettings: {vTpmEnabled: false, secureBootEnabled: true}}
    expect: {outcome: deny, message: "vTpmEnabled must be true"}
  - name: "C10: encryption at the host too"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          osDisk:
            managedDisk:
              storageAccountType: Premium_LRS
              securityProfile: {securityEncryptionType: DiskWithVMGuestState}
          securityProfile: {securityType: ConfidentialVM, uefiSettings: {vTpmEnabled: true, secureBootEnabled: true}, encryptionAtHost: true}
    expect: {outcome: deny, message: "encryptionAtHost cannot be true"}
  - name: "C11: a key that is not encoded"
    object: {from: fixtures/machine.yaml, patch: {spec: {sshPublicKey: ssh-ed25519 AAAA}}}
    expect: {outcome: deny, message: "must be base64"}
  - name: "C11: base64 that is no key passes, unlike in the webhook"
    object: {from: fixtures/machine.yaml, patch: {spec: {sshPublicKey: "bm90IGEg\na2V5"}}}
    expect: allow
  - name: "C12: resource IDs"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: UserAssigned
          userAssignedIdentities:
            - providerID: azure:///subscriptions/s/resourceGroups/r
            - providerID: /Providers/Microsoft.ManagedIdentity
            - providerID: ""
    expect: allow
  - name: "C12: an empty list"
    object: {from: fixtures/machine.yaml, patch: {spec: {identity: UserAssigned, userAssignedIdentities: []}}}
    expect: {outcome: deny, message: "needs at least one"}
  - name: "C12: a bare name"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: UserAssigned
          userAssignedIdentities:
            - providerID: my-identity
    expect: {outcome: deny, message: "must be an Azure resource ID"}
  - name: "C12: one segment"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: UserAssigned
          userAssignedIdentities:
            - providerID: /subscriptions/
    expect: {outcome: deny, message: "must be an Azure resource ID"}
  - name: "C13: the limits"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          dataDisks:
            - {nameSuffix: a, diskSizeGB: 4, lun: 0}
            - {nameSuffix: b, diskSizeGB: 32767, lun: 63}
    expect: allow
  - name: "C13: too small"
    object: {from: fixtures/machine.yaml, patch: {spec: {dataDisks: [{nameSuffix: a, diskSizeGB: 3}]}}}
    expect: {outcome: deny, message: "from 4 to 32767"}
  - name: "C13: too large"
    object: {from: fixtures/machine.yaml, patch: {spec: {dataDisks: [{nameSuffix: a, diskSizeGB: 32768}]}}}
    expect: {outcome: deny, message: "from 4 to 32767"}
  - name: "C13: no name"
    object: {from: fixtures/machine.yaml, patch: {spec: {dataDisks: [{nameSuffix: "", diskSizeGB: 8}]}}}
    expect: {outcome: deny, message: "nameSuffix cannot be empty"}
  - name: "C13: one name twice"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          dataDisks:
            - {nameSuffix: a, diskSizeGB: 8}
            - {nameSuffix: a, diskSizeGB: 8}
    expect: {outcome: deny, message: "each nameSuffix must be unique"}
  - name: "C13: a negative LUN"
    object: {from: fixtures/machine.yaml, patch: {spec: {dataDisks: [{nameSuffix: a, diskSizeGB: 8, lun: -1}]}}}
    expect: {outcome: deny, message: "from 0 to 63"}
  - name: "C13: a LUN too high"
    object: {from: fixtures/machine.yaml, patch: {spec: {dataDisks: [{nameSuffix: a, diskSizeGB: 8, lun: 64}]}}}
    expect: {outcome: deny, message: "from 0 to 63"}
  - name: "C13: one LUN twice"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          dataDisks:
            - {nameSuffix: a, diskSizeGB: 8, lun: 1}
            - {nameSuffix: b, diskSizeGB: 8, lun: 1}
    expect: {outcome: deny, message: "each lun must be unique"}
  - name: "C14: the user's storage"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          diagnostics: {boot: {storageAccountType: UserManaged, userManaged: {storageAccountURI: "https://logs.example.com"}}}
    expect: allow
  - name: "C14: with no URI"
    object: {from: fixtures/machine.yaml, patch: {spec: {diagnostics: {boot: {storageAccountType: UserManaged}}}}}
    expect: {outcome: deny, message: "UserManaged needs"}
  - name: "C14: a URI for managed storage"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          diagnostics: {boot: {storageAccountType: Managed, userManaged: {storageAccountURI: "https://logs.example.com"}}}
    expect: {outcome: deny, message: "only UserManaged can have"}
  - name: "C15: an empty top-level subnet is none"
    object: {from: fixtures/machine.yaml, patch: {spec: {subnetName: "", networkInterfaces: [{subnetName: a}]}}}
    expect: allow
  - name: "C15: top-level acceleration, even if false"
    object: {from: fixtures/machine.yaml, patch: {spec: {acceleratedNetworking: false, networkInterfaces: [{subnetName: a}]}}}
    expect: {outcome: deny, message: "top-level acceleratedNetworking"}
  - name: "C15: fewer than one address"
    object: {from: fixtures/machine.yaml, patch: {spec: {networkInterfaces: [{privateIPConfigs: -1}]}}}
    expect: {outcome: deny, message: "must be at least 1"}
  - name: "C16: both names"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: SystemAssigned
          roleAssignmentName: c6e3443d-bc11-4335-8819-ab6637b10586
          systemAssignedIdentityRole: {name: c6e3443d-bc11-4335-8819-ab6637b10586, scope: s, definitionID: d}
    expect: {outcome: deny, message: "but not both"}
  - name: "C17: a role with no scope"
    namespace: other
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: SystemAssigned
          systemAssignedIdentityRole: {name: c6e3443d-bc11-4335-8819-ab6637b10586, definitionID: d}
    expect: {outcome: deny, message: "needs definitionID and scope"}
  - name: "C17: an empty role under another identity"
    object: {from: fixtures/machine.yaml, patch: {spec: {systemAssignedIdentityRole: {}}}}
    expect: {outcome: deny, message: "only the identity SystemAssigned can have one"}
  - name: "C18: a UUID with no hyphens"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: SystemAssigned
          systemAssignedIdentityRole: {name: C6E3443DBC1143358819AB6637B10586, scope: s, definitionID: d}
    expect: allow
  - name: "C18: in braces"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: SystemAssigned
          systemAssignedIdentityRole: {name: "{c6e3443d-bc11-4335-8819-ab6637b10586}", scope: s, definitionID: d}
    expect: allow
  - name: "C18: as a URN"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: SystemAssigned
          systemAssignedIdentityRole: {name: "urn:uuid:c6e3443d-bc11-4335-8819-ab6637b10586", scope: s, definitionID: d}
    expect: allow
  - name: "C18: not a UUID"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: SystemAssigned
          systemAssignedIdentityRole: {name: admin, scope: s, definitionID: d}
    expect: {outcome: deny, message: "needs a UUID"}
  - name: an update is not checked again
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {image: {}}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {image: {}, providerID: azure:///subscriptions/s}}}
    expect: allow
---
# The checks alone, as while the policies are being installed: they must not fail on what has no defaults yet.
apiVersion: preadmit/v1
kind: AdmissionTest
policies: [policies/create.yaml]
cluster: [crd.yaml]
cases:
  - name: with no defaults, a data disk must give its LUN
    object: {from: fixtures/machine.yaml, patch: {spec: {dataDisks: [{nameSuffix: a, diskSizeGB: 8}]}}}
    expect: {outcome: deny, message: "lun must be from 0 to 63"}
  - name: with no defaults, the top-level network fields are fine
    object: {from: fixtures/machine.yaml, patch: {spec: {subnetName: a, acceleratedNetworking: true}}}
    expect: allow
