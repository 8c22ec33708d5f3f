# The cluster's own registry. It is on the host's network, so that nodes reach it without the CNI or kube-proxy.
apiVersion: v1
kind: ConfigMap
metadata: {name: k8slab-registry, namespace: kube-system}
data:
  config.yml: |
    version: 0.1
    log: {level: warn, accesslog: {disabled: true}}
    storage:
      filesystem: {rootdirectory: /var/lib/registry}
      delete: {enabled: true}
    http:
      # A client may know it by another port than its own.
      relativeurls: true
      tls: {certificate: /tls/tls.crt, key: /tls/tls.key}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: k8slab-registry, namespace: kube-system}
spec:
  selector: {matchLabels: {app: k8slab-registry}}
  strategy: {type: Recreate}
  template:
    metadata: {labels: {app: k8slab-registry}}
    spec:
      hostNetwork: true
      priorityClassName: system-cluster-critical
      automountServiceAccountToken: false
      enableServiceLinks: false
      tolerations: [{operator: Exists}]
      terminationGracePeriodSeconds: 1
      containers:
        - name: registry
          image: docker.io/library/registry:2.8.3
          command: [registry, serve, /config/config.yml]
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: tls, mountPath: /tls}
            - {name: images, mountPath: /var/lib/registry}
      volumes:
        - {name: config, configMap: {name: k8slab-registry}}
        - {name: tls, secret: {secretName: k8slab-registry}}
        - {name: images, hostPath: {path: /var/lib/k8slab-registry, type: DirectoryOrCreate}}
