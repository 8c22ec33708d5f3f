# A web server on every node that answers with the node's name, behind one Service.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: hello}
spec:
  selector: {matchLabels: {app: hello}}
  template:
    metadata: {labels: {app: hello}}
    spec:
      tolerations: [{operator: Exists}]
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: busybox:1.37
          command: [sh, -c, 'echo "hello from $NODE" > /tmp/index.html && exec httpd -f -p 8080 -h /tmp']
          env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
---
apiVersion: v1
kind: Service
metadata: {name: hello}
spec:
  type: NodePort
  ipFamilyPolicy: PreferDualStack
  selector: {app: hello}
  ports: [{port: 80, targetPort: 8080, nodePort: 30080}]
