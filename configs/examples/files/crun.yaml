# A pod that runs under crun, which own-builds.yaml gives the nodes.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: crun}
handler: crun
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: under-crun}
spec:
  selector: {matchLabels: {app: under-crun}}
  template:
    metadata: {labels: {app: under-crun}}
    spec:
      runtimeClassName: crun
      terminationGracePeriodSeconds: 1
      containers: [{name: it, image: "busybox:1.37", command: [sleep, "999999"]}]
