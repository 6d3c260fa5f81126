kubernetesVersion: "1.31-1.37"
