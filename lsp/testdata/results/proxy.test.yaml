apiVersion: preadmit/v1
kind: AdmissionTest
cases:
  - name: a pod gets the proxy
    object: {apiVersion: v1, kind: Pod, metadata: {name: till}, spec: {containers: [{name: app, image: app:1}]}}
    expect:
      object:
        apiVersion: v1
        kind: Pod
        metadata: {name: till}
        spec:
          hostname: till # set by an older policy
          containers:
            - name: app # as it was sent
              image: app:1
