manifests:
  - {paths: [config/samples/**]}
  - {paths: [apps/**], cluster: [policies/, ns.yaml]}
