apiVersion: apiserver.config.k8s.io/v1beta1
kind: AuthenticationConfiguration
jwt:
  - issuer: {url: "https://id.example.com", audiences: [kubernetes]}
    claimMappings:
      username: {expression: claims.sub}
