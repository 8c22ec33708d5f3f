# What `doctor --full` asks: a web server on the control plane, behind a Service.
apiVersion: apps/v1
kind: Deployment
metadata: {name: trial}
spec:
  selector: {matchLabels: {app: trial}}
  template:
    metadata: {labels: {app: trial}}
    spec:
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{operator: Exists}]
      containers:
        - name: web
          image: docker.io/library/busybox:1.37
          command: [sh, -c, 'echo answered > /tmp/index.html && exec httpd -f -p 8080 -h /tmp']
---
apiVersion: v1
kind: Service
metadata: {name: trial}
spec:
  selector: {app: trial}
  ports: [{port: 8080}]
