# policies/defaults.yaml, role-scope.yaml and required.yaml. The other policies run too, as they would in a cluster.
apiVersion: preadmit/v1
kind: AdmissionTest
policies: [policies]
cluster: [crd.yaml, subscriptions.yaml]
cases:
  - name: "D1: no key is made"
    object: {from: fixtures/machine.yaml, patch: {spec: {sshPublicKey: null}}}
    expect: {outcome: deny, message: "sshPublicKey: is required"}
  - name: "D2: the cluster label is required"
    object: {from: fixtures/machine.yaml, patch: {metadata: {labels: null}}}
    expect: {outcome: deny, message: "cluster.x-k8s.io/cluster-name must name"}
  - name: "D2: another label will not do"
    object: {from: fixtures/machine.yaml, patch: {metadata: {labels: {cluster.x-k8s.io/cluster-name: null, team: a}}}}
    expect: {outcome: deny, message: "cluster.x-k8s.io/cluster-name must name"}
  - name: "D2: nor can it be removed"
    oldObject: fixtures/stored.yaml
    object: {from: fixtures/stored.yaml, patch: {metadata: {labels: null}}}
    expect: {outcome: deny, message: "cluster.x-k8s.io/cluster-name must name"}
  - name: a machine with no spec is refused
    object: {from: fixtures/machine.yaml, patch: {spec: null}}
    expect: {outcome: deny, message: "spec: is required"}
  - name: a machine with no OS disk gets the schema's answer, and no error
    object: {from: fixtures/machine.yaml, patch: {spec: {osDisk: null}}}
    expect: {outcome: deny, message: "spec.osDisk: Required value"}
  - name: "D3: an empty caching type is defaulted"
    object: {from: fixtures/machine.yaml, patch: {spec: {osDisk: {cachingType: ""}}}}
    expect:
      outcome: allow
      contains:
        spec:
          osDisk: {cachingType: None}
  - name: "D3: a given one is kept"
    object: {from: fixtures/machine.yaml, patch: {spec: {osDisk: {cachingType: ReadOnly}}}}
    expect:
      outcome: allow
      contains:
        spec:
          osDisk: {cachingType: ReadOnly}
  - name: "D4: a high LUN leaves the low ones free"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          dataDisks:
            - {nameSuffix: a, diskSizeGB: 8, lun: 9}
            - {nameSuffix: b, diskSizeGB: 8}
    expect:
      outcome: allow
      contains:
        spec:
          dataDisks: [{lun: 9}, {lun: 0}]
  - name: "D5: caching depends on the storage type"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          dataDisks:
            - {nameSuffix: a, diskSizeGB: 8, managedDisk: {storageAccountType: UltraSSD_LRS}}
            - {nameSuffix: b, diskSizeGB: 8, cachingType: "", managedDisk: {storageAccountType: Premium_LRS}}
            - {nameSuffix: c, diskSizeGB: 8, cachingType: ReadOnly}
    expect:
      outcome: allow
      contains:
        spec:
          dataDisks: [{cachingType: None}, {cachingType: ReadWrite}, {cachingType: ReadOnly}]
  - name: "D6, D7: the name moves into a role on the cluster's subscription"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: SystemAssigned
          roleAssignmentName: c6e3443d-bc11-4335-8819-ab6637b10586
    expect:
      outcome: allow
      contains:
        spec:
          systemAssignedIdentityRole:
            name: c6e3443d-bc11-4335-8819-ab6637b10586
            scope: /subscriptions/00000000-0000-0000-0000-000000000001/
            definitionID: /subscriptions/00000000-0000-0000-0000-000000000001/providers/Microsoft.Authorization/roleDefinitions/b24988ac-6180-42a0-ab88-20f7382dd24c
      absent: [/spec/roleAssignmentName]
      idempotent: true
  - name: "D6: the name replaces an empty one"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: SystemAssigned
          roleAssignmentName: c6e3443d-bc11-4335-8819-ab6637b10586
          systemAssignedIdentityRole: {name: "", scope: s, definitionID: d}
    expect:
      outcome: allow
      contains:
        spec:
          systemAssignedIdentityRole: {name: c6e3443d-bc11-4335-8819-ab6637b10586, scope: s, definitionID: d}
  - name: "D6: no name is made"
    object: {from: fixtures/machine.yaml, patch: {spec: {identity: SystemAssigned}}}
    expect: {outcome: deny, message: "needs a UUID"}
  - name: "D6: under another identity the name stays where it is"
    object: {from: fixtures/machine.yaml, patch: {spec: {roleAssignmentName: c6e3443d-bc11-4335-8819-ab6637b10586}}}
    expect:
      outcome: allow
      contains:
        spec:
          roleAssignmentName: c6e3443d-bc11-4335-8819-ab6637b10586
      absent: [/spec/systemAssignedIdentityRole]
  - name: "D7: a given scope and definition are kept"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: SystemAssigned
          systemAssignedIdentityRole: {name: c6e3443d-bc11-4335-8819-ab6637b10586, scope: s, definitionID: d}
    expect:
      outcome: allow
      contains:
        spec:
          systemAssignedIdentityRole: {name: c6e3443d-bc11-4335-8819-ab6637b10586, scope: s, definitionID: d}
  - name: "D7: a cluster that is not listed has no subscription"
    object: {from: fixtures/machine.yaml, patch: {metadata: {labels: {cluster.x-k8s.io/cluster-name: east}}, spec: {identity: SystemAssigned}}}
    expect: {outcome: deny, message: "needs definitionID and scope"}
  - name: "D7: with no ConfigMap the other defaults still run"
    namespace: other
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          identity: SystemAssigned
          systemAssignedIdentityRole: {name: c6e3443d-bc11-4335-8819-ab6637b10586, scope: s, definitionID: d}
    expect:
      outcome: allow
      contains:
        spec:
          osDisk: {cachingType: None}
  - name: "D8: a spot machine with a managed disk is deallocated"
    object: {from: fixtures/machine.yaml, patch: {spec: {spotVMOptions: {}}}}
    expect:
      outcome: allow
      contains:
        spec:
          spotVMOptions: {evictionPolicy: Deallocate}
  - name: "D8: a given policy is kept"
    object: {from: fixtures/machine.yaml, patch: {spec: {spotVMOptions: {evictionPolicy: Delete}}}}
    expect:
      outcome: allow
      contains:
        spec:
          spotVMOptions: {evictionPolicy: Delete}
  - name: "D9: empty diagnostics are filled in"
    object: {from: fixtures/machine.yaml, patch: {spec: {diagnostics: {}}}}
    expect:
      outcome: allow
      contains:
        spec:
          diagnostics: {boot: {storageAccountType: Managed}}
  - name: "D9: given ones are kept"
    object: {from: fixtures/machine.yaml, patch: {spec: {diagnostics: {boot: {storageAccountType: Disabled}}}}}
    expect:
      outcome: allow
      contains:
        spec:
          diagnostics: {boot: {storageAccountType: Disabled}}
  - name: "D10: an empty list counts as none, and false moves too"
    object: {from: fixtures/machine.yaml, patch: {spec: {networkInterfaces: [], acceleratedNetworking: false}}}
    expect:
      outcome: allow
      contains:
        spec:
          networkInterfaces: [{acceleratedNetworking: false, privateIPConfigs: 1}]
      absent: [/spec/acceleratedNetworking]
  - name: "D11: each interface gets an address"
    object:
      from: fixtures/machine.yaml
      patch:
        spec:
          networkInterfaces: [{subnetName: a}, {privateIPConfigs: 0}, {privateIPConfigs: 3}]
    expect:
      outcome: allow
      contains:
        spec:
          networkInterfaces: [{privateIPConfigs: 1}, {privateIPConfigs: 1}, {privateIPConfigs: 3}]
  - name: "D11: but not beside a top-level subnet"
    oldObject: {from: fixtures/stored.yaml, patch: {spec: {subnetName: a, networkInterfaces: [{subnetName: b}]}}}
    object: {from: fixtures/stored.yaml, patch: {spec: {subnetName: a, networkInterfaces: [{subnetName: b}]}}}
    expect: {outcome: allow, unchanged: true}
