apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Limits
metadata: {name: example}
spec:
  match:
    kinds: [{apiGroups: [$1], kinds: [$2]}]
