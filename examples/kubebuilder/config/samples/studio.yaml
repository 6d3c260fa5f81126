apiVersion: pottery.example.com/v1
kind: Kiln
metadata: {name: studio}
spec:
  cone: 10
