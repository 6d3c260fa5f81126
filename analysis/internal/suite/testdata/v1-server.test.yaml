# A file of the format preadmit/v1 with `server`. Every later release must run it as it is: never edit it.
apiVersion: preadmit/v1
kind: AdmissionTest
server: full
policies: [policy.yaml]
cases:
  - name: a plugin changes the object
    object: {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: app}]}}
    expect: {outcome: skip, contains: {spec: {serviceAccountName: default}}}
  - name: a plugin refuses it
    object: {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {serviceAccountName: robot, containers: [{name: app, image: app}]}}
    expect: {outcome: deny, by: {plugin: ServiceAccount}, code: 403}
  - name: the kind's own validation refuses it
    object: {apiVersion: v1, kind: Pod, metadata: {name: web}}
    expect: {outcome: deny, code: 422, message: "spec.containers: Required value"}
