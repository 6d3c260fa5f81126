# The webhook's checks of a new machine. They do not run on UPDATE, which is why they are not rules of the CRD.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: azuremachine-create
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: [v1beta1]
        resources: [azuremachines]
        operations: [CREATE]
  matchConditions:
    - name: has-spec
      expression: has(object.spec)
  variables:
    - name: osDisk
      expression: object.spec.osDisk
    - name: dataDisks
      expression: object.spec.?dataDisks.orValue([])
    - name: storageTypes
      expression: >-
        ['Standard_LRS', 'StandardSSD_LRS', 'StandardSSD_ZRS', 'Premium_LRS', 'Premium_ZRS', 'PremiumV2_LRS', 'UltraSSD_LRS']
    - name: osStorageType
      expression: variables.osDisk.?managedDisk.?storageAccountType.orValue('')
    - name: encryption
      expression: variables.osDisk.?managedDisk.?securityProfile.?securityEncryptionType.orValue('')
    - name: isConfidential
      expression: variables.encryption != '' && has(object.spec.securityProfile)
    - name: encryptsDisk
      expression: variables.isConfidential && variables.encryption == 'DiskWithVMGuestState'
    - name: bootStorage
      expression: object.spec.?diagnostics.?boot.?storageAccountType.orValue('')
    - name: bootURI
      expression: object.spec.?diagnostics.?boot.?userManaged.?storageAccountURI.orValue('')
    - name: interfaces
      expression: object.spec.?networkInterfaces.orValue([])
    - name: isSystemAssigned
      expression: object.spec.identity == 'SystemAssigned'
    - name: roleName
      expression: object.spec.?systemAssignedIdentityRole.?name.orValue('')
    - name: uuid
      expression: "'[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}'"
  validations:
    # C1. The CRD's schema has C2.
    - expression: >-
        !has(object.spec.image) || [
          has(object.spec.image.id), has(object.spec.image.marketplace),
          has(object.spec.image.sharedGallery), has(object.spec.image.computeGallery)
        ].exists_one(given, given)
      message: "image: give exactly one of id, marketplace, sharedGallery and computeGallery"
    - expression: object.spec.?image.?id != optional.of('')
      message: "image: id cannot be empty"
    # C3
    - expression: object.spec.?image.?computeGallery.optMap(g, has(g.subscriptionID) == has(g.resourceGroup)).orValue(true)
      message: "image: computeGallery needs both subscriptionID and resourceGroup, or neither"

    # C4
    - expression: variables.osDisk.?diskSizeGB.optMap(size, 1 <= size && size <= 2048).orValue(true)
      message: "osDisk: diskSizeGB must be from 1 to 2048"
    - expression: variables.osDisk.osType != ''
      message: "osDisk: osType cannot be empty"
    # C5. The CRD's schema lists the caching types, and C6 keeps an ultra disk from being the OS disk.
    - expression: >-
        variables.dataDisks.all(disk,
          disk.?managedDisk.?storageAccountType.orValue('') != 'UltraSSD_LRS' || disk.?cachingType.orValue('') == 'None')
      message: "dataDisks: the cachingType of an UltraSSD_LRS disk must be None"
    # C6
    - expression: "!has(variables.osDisk.managedDisk) || variables.osStorageType in variables.storageTypes"
      messageExpression: "'osDisk: managedDisk.storageAccountType must be one of ' + variables.storageTypes.join(', ')"
    - expression: variables.osStorageType != 'UltraSSD_LRS'
      message: "osDisk: UltraSSD_LRS is for data disks only"
    - expression: >-
        variables.dataDisks.all(disk,
          !has(disk.managedDisk) || disk.managedDisk.?storageAccountType.orValue('') in variables.storageTypes)
      messageExpression: "'dataDisks: managedDisk.storageAccountType must be one of ' + variables.storageTypes.join(', ')"
    # C7
    - expression: "!has(variables.osDisk.diffDiskSettings) || !variables.osDisk.?managedDisk.?diskEncryptionSet.hasValue()"
      message: "osDisk: a disk with diffDiskSettings cannot have a diskEncryptionSet"
    # C8
    - expression: >-
        !variables.osDisk.?managedDisk.?securityProfile.?diskEncryptionSet.hasValue() ||
        variables.encryption == 'DiskWithVMGuestState'
      message: "osDisk: securityProfile.diskEncryptionSet needs the securityEncryptionType DiskWithVMGuestState"

    # C9
    - expression: "!variables.isConfidential || object.spec.securityProfile.?securityType.orValue('') == 'ConfidentialVM'"
      message: "securityProfile: securityType must be ConfidentialVM when the OS disk has a securityEncryptionType"
    - expression: "!variables.isConfidential || object.spec.securityProfile.?uefiSettings.?vTpmEnabled.orValue(false)"
      message: "securityProfile: uefiSettings.vTpmEnabled must be true when the OS disk has a securityEncryptionType"
    # C10
    - expression: "!variables.encryptsDisk || !object.spec.securityProfile.?encryptionAtHost.orValue(false)"
      message: "securityProfile: encryptionAtHost cannot be true with DiskWithVMGuestState"
    - expression: "!variables.encryptsDisk || object.spec.securityProfile.?uefiSettings.?secureBootEnabled.orValue(false)"
      message: "securityProfile: uefiSettings.secureBootEnabled must be true with DiskWithVMGuestState"

    # In place of D1, which makes a key.
    - expression: object.spec.?sshPublicKey.orValue('') != ''
      message: "sshPublicKey: is required"
    # C11, as far as CEL can go. Go's decoder passes over line breaks.
    - expression: >-
        object.spec.?sshPublicKey.orValue('').replace('\n', '').replace('\r', '')
        .matches('^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$')
      message: "sshPublicKey: must be base64"

    # C12
    - expression: object.spec.identity != 'UserAssigned' || size(object.spec.?userAssignedIdentities.orValue([])) > 0
      message: "userAssignedIdentities: the identity UserAssigned needs at least one"
    - expression: >-
        object.spec.identity != 'UserAssigned' || object.spec.?userAssignedIdentities.orValue([]).all(identity,
          identity.providerID == '' || identity.providerID.matches('^(azure://)?/(?i:subscriptions|providers)/[^/]'))
      message: "userAssignedIdentities: a providerID must be an Azure resource ID"

    # C13
    - expression: variables.dataDisks.all(disk, 4 <= disk.diskSizeGB && disk.diskSizeGB <= 32767)
      message: "dataDisks: diskSizeGB must be from 4 to 32767"
    - expression: variables.dataDisks.all(disk, disk.nameSuffix != '')
      message: "dataDisks: nameSuffix cannot be empty"
    - expression: size(variables.dataDisks.map(disk, disk.nameSuffix).distinct()) == size(variables.dataDisks)
      message: "dataDisks: each nameSuffix must be unique"
    - expression: variables.dataDisks.all(disk, has(disk.lun) && 0 <= disk.lun && disk.lun <= 63)
      message: "dataDisks: lun must be from 0 to 63"
    - expression: size(variables.dataDisks.map(disk, disk.?lun.orValue(-1)).distinct()) == size(variables.dataDisks)
      message: "dataDisks: each lun must be unique"

    # C14
    - expression: variables.bootStorage != 'UserManaged' || variables.bootURI != ''
      message: "diagnostics: UserManaged needs boot.userManaged.storageAccountURI"
    - expression: variables.bootStorage == 'UserManaged' || variables.bootURI == ''
      message: "diagnostics: only UserManaged can have boot.userManaged.storageAccountURI"

    # C15
    - expression: size(variables.interfaces) == 0 || object.spec.?subnetName.orValue('') == ''
      message: "networkInterfaces: cannot be given with the top-level subnetName"
    - expression: size(variables.interfaces) == 0 || !has(object.spec.acceleratedNetworking)
      message: "networkInterfaces: cannot be given with the top-level acceleratedNetworking"
    - expression: variables.interfaces.all(nic, nic.?privateIPConfigs.orValue(0) >= 1)
      message: "networkInterfaces: privateIPConfigs must be at least 1"

    # C16
    - expression: object.spec.?roleAssignmentName.orValue('') == '' || variables.roleName == ''
      message: "systemAssignedIdentityRole: give its name or roleAssignmentName, but not both"
    # C17
    - expression: >-
        !variables.isSystemAssigned ||
        object.spec.?systemAssignedIdentityRole.?definitionID.orValue('') != '' &&
        object.spec.?systemAssignedIdentityRole.?scope.orValue('') != ''
      message: >-
        systemAssignedIdentityRole: the identity SystemAssigned needs definitionID and scope;
        give them, or list the cluster in the ConfigMap azure-subscriptions
    - expression: variables.isSystemAssigned || !has(object.spec.systemAssignedIdentityRole)
      message: "systemAssignedIdentityRole: only the identity SystemAssigned can have one"
    # C18, which also stands in for the UUID that D6 makes. Under another identity, C17 leaves no name to check.
    - expression: >-
        !variables.isSystemAssigned ||
        variables.roleName.matches('(?i)^((urn:uuid:)?' + variables.uuid + '|[{]' + variables.uuid + '[}]|[0-9a-f]{32})$')
      message: "roleAssignmentName: the identity SystemAssigned needs a UUID as systemAssignedIdentityRole.name"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: azuremachine-create
spec:
  policyName: azuremachine-create
  validationActions: [Deny]
