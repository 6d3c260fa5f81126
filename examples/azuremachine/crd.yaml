# A stand-in for Cluster API's AzureMachine CRD, with just the fields that the policies and their tests use.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azuremachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: AzureMachine, plural: azuremachines}
  scope: Namespaced
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [osDisk, vmSize]
              properties:
                vmSize: {type: string}
                providerID: {type: string}
                sshPublicKey: {type: string}
                image:
                  type: object
                  properties:
                    id: {type: string}
                    marketplace:
                      type: object
                      required: [publisher, offer, sku, version]
                      properties:
                        publisher: &name {type: string, minLength: 1}
                        offer: *name
                        sku: *name
                        version: *name
                    sharedGallery:
                      type: object
                      required: [subscriptionID, resourceGroup, gallery, name, version]
                      properties: {subscriptionID: *name, resourceGroup: *name, gallery: *name, name: *name, version: *name}
                    computeGallery:
                      type: object
                      required: [gallery, name, version]
                      properties:
                        subscriptionID: {type: string}
                        resourceGroup: {type: string}
                        gallery: *name
                        name: *name
                        version: *name

                osDisk:
                  type: object
                  required: [osType]
                  properties:
                    osType: {type: string}
                    diskSizeGB: {type: integer}
                    cachingType: &cachingType {type: string, enum: [None, ReadOnly, ReadWrite]}
                    diffDiskSettings:
                      type: object
                      required: [option]
                      properties:
                        option: {type: string, enum: [Local]}
                    managedDisk: &managedDisk
                      type: object
                      properties:
                        storageAccountType: {type: string}
                        diskEncryptionSet: &encryptionSet
                          type: object
                          properties:
                            id: {type: string}
                        securityProfile:
                          type: object
                          properties:
                            securityEncryptionType: {type: string, enum: [VMGuestStateOnly, DiskWithVMGuestState]}
                            diskEncryptionSet: *encryptionSet
                dataDisks:
                  type: array
                  items:
                    type: object
                    required: [nameSuffix, diskSizeGB]
                    properties:
                      nameSuffix: {type: string}
                      diskSizeGB: {type: integer}
                      lun: {type: integer}
                      cachingType: *cachingType
                      managedDisk: *managedDisk
                securityProfile:
                  type: object
                  properties:
                    securityType: {type: string, enum: [ConfidentialVM, TrustedLaunch]}
                    encryptionAtHost: {type: boolean}
                    uefiSettings:
                      type: object
                      properties:
                        vTpmEnabled: {type: boolean}
                        secureBootEnabled: {type: boolean}

                identity: {type: string, default: None, enum: [None, SystemAssigned, UserAssigned]}
                roleAssignmentName: {type: string}
                systemAssignedIdentityRole:
                  type: object
                  properties:
                    name: {type: string}
                    scope: {type: string}
                    definitionID: {type: string}
                userAssignedIdentities:
                  type: array
                  items:
                    type: object
                    required: [providerID]
                    properties:
                      providerID: {type: string}

                subnetName: {type: string}
                acceleratedNetworking: {type: boolean}
                allocatePublicIP: {type: boolean}
                enableIPForwarding: {type: boolean}
                networkInterfaces:
                  type: array
                  items:
                    type: object
                    properties:
                      subnetName: {type: string}
                      acceleratedNetworking: {type: boolean}
                      privateIPConfigs: {type: integer}

                spotVMOptions:
                  type: object
                  properties:
                    evictionPolicy: {type: string, enum: [Deallocate, Delete]}
                    maxPrice: {x-kubernetes-int-or-string: true}
                diagnostics:
                  type: object
                  properties:
                    boot:
                      type: object
                      required: [storageAccountType]
                      properties:
                        storageAccountType: {type: string, enum: [Managed, UserManaged, Disabled]}
                        userManaged:
                          type: object
                          required: [storageAccountURI]
                          properties:
                            storageAccountURI: {type: string, pattern: "^https://"}
