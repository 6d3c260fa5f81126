apiVersion: preadmit/v1
kind: AdmissionTest
policies: [.]
cases:
  - name: too big
    object:
      apiVersion: example.com/v1
      kind: Widget
      metadata:
        name: w
      spec:
        size: 6
    expect:
      outcome: deny
      message: désolé
  - name: wrong on purpose
    object:
      apiVersion: example.com/v1
      kind: Widget
      metadata:
        name: w
      spec:
        size: 5
    expect: deny
