# The smallest CNI that a manifest can install: a bridge for a cluster of one node.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: one-node-cni, namespace: kube-system}
spec:
  selector: {matchLabels: {app: one-node-cni}}
  template:
    metadata: {labels: {app: one-node-cni}}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}]
      containers:
        - name: install
          image: busybox:1.37
          volumeMounts: [{name: cni, mountPath: /cni}]
          command:
            - sh
            - -c
            - |
              cat > /cni/10-one-node.conflist <<JSON
              {"cniVersion": "1.0.0", "name": "one-node", "plugins": [{"type": "bridge", "bridge": "cni0",
                "isDefaultGateway": true, "hairpinMode": true, "ipMasq": true,
                "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}
              JSON
              exec sleep 2147483647
