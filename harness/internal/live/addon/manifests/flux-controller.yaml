# With no request, it is not outweighed by the control plane on a busy host.
apiVersion: apps/v1
kind: Deployment
metadata: {name: "${name}"}
spec:
  selector: {matchLabels: {app: "${name}"}}
  template:
    metadata: {labels: {app: "${name}"}}
    spec:
      serviceAccountName: flux
      terminationGracePeriodSeconds: 1
      securityContext: {fsGroup: 1337}
      containers:
        - name: manager
          image: ${image}
          # Flux waits for the least delay of a retry after it has given a new object its finalizer. That is 750 ms by default.
          args: [--watch-all-namespaces, --concurrent=16, --min-retry-delay=50ms, ${args}]
          env:
            - {name: RUNTIME_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: GOGC, value: "250"}
            - {name: GOMAXPROCS, value: "1"} # more threads would mostly wake one another
          startupProbe: {tcpSocket: {port: ${port}}, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 3600}
          volumeMounts: [{name: tmp, mountPath: /tmp}, {name: data, mountPath: /data}]
      volumes: [{name: tmp, emptyDir: {}}, {name: data, emptyDir: {}}]
