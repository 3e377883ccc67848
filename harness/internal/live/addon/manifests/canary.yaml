apiVersion: v1
kind: Pod
metadata: {name: canary}
spec:
  terminationGracePeriodSeconds: 0
  automountServiceAccountToken: false
  containers:
    - name: canary
      image: docker.io/library/busybox:1.37.0
      command: [sleep, "3600"]
      volumeMounts: [{name: proof, mountPath: /proof}]
  volumes: [{name: proof, ${volume}}]
