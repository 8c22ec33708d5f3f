apiVersion: apps/v1
kind: Deployment
metadata: {name: visitor}
spec:
  selector: {matchLabels: {app: visitor}}
  template:
    metadata: {labels: {app: visitor}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: visitor
          image: client
          command: [sh, -c, 'while :; do wget -qO- -T 5 "$SHOP"; sleep 5; done']
          envFrom: [{configMapRef: {name: visitor}}]
