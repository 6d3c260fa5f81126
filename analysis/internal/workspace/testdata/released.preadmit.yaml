kubernetesVersion: 1.30
schemas: [crds]
exclude: [vendor/**]
rules: {unbound-policy: off, unguarded-field: error}
overrides: [{paths: [config/crd/**], rules: {unguarded-field: info}}]
assume: {containers: 4, items: 16, characters: 128}
