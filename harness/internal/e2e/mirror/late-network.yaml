# Stands in for kindnet, whose source is not in the kind module. Like kindnet it is a DaemonSet that requests 100m, and
# no node is Ready until it has written the network's configuration. It waits ten seconds before it does.
apiVersion: v1
kind: ServiceAccount
metadata: {name: late-network, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: late-network}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-proxier"}
subjects: [{kind: ServiceAccount, name: late-network, namespace: kube-system}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: late-network, namespace: kube-system}
spec:
  selector: {matchLabels: {app: late-network}}
  template:
    metadata: {labels: {app: late-network}}
    spec:
      hostNetwork: true
      serviceAccountName: late-network
      tolerations: [{operator: Exists}]
      containers:
        - name: network
          image: registry.k8s.io/kube-proxy:${version} # for its shell, ip and iptables
          securityContext: {privileged: true}
          resources: {requests: {cpu: 100m}}
          env:
            - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: NETWORK, value: '${network}'}
          command:
            - sh
            - -ec
            - |
              sleep 10
              iptables -t nat -A POSTROUTING -s 10.244.0.0/16 ! -d 10.244.0.0/16 -j MASQUERADE
              /kubectl get nodes --watch -o 'jsonpath={.metadata.name} {.status.addresses[0].address} {.spec.podCIDR}{"\n"}' |
                while read -r name address pods; do
                  [ -n "$pods" ] || continue
                  if [ "$name" != "$NODE" ]; then
                    ip route replace "$pods" via "$address"
                  elif [ ! -e ${file} ]; then
                    echo "$NETWORK" | sed "s#PODS#$pods#" >${file}.new
                    mv ${file}.new ${file}
                  fi
                done
          volumeMounts:
            - {name: networks, mountPath: /etc/cni/net.d}
            - {name: kubectl, mountPath: /kubectl}
      volumes:
        - {name: networks, hostPath: {path: /etc/cni/net.d}}
        - {name: kubectl, hostPath: {path: /usr/bin/kubectl}}
