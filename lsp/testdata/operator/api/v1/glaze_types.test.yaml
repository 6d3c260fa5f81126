apiVersion: preadmit/v1
kind: AdmissionTest
policies: [../../crd/example.com_glazes.yaml]
cases:
  - name: three coats hold
    object: {apiVersion: example.com/v1, kind: Glaze, metadata: {name: a}, spec: {coats: 3}}
    expect: allow
  - name: four coats run
    object: {apiVersion: example.com/v1, kind: Glaze, metadata: {name: a}, spec: {coats: 4}}
    expect: deny
