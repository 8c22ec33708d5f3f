apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: {{ .Values.image | quote }}
          command: [sh, -c, 'echo "$GREETING" > /tmp/index.html && exec httpd -f -p 8080 -h /tmp']
          env:
            - name: GREETING
              value: {{ .Values.greeting | quote }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  type: NodePort
  selector: {app: shop}
  ports:
    - port: 80
      targetPort: 8080
      nodePort: {{ .Values.nodePort }}
