# A pod that notes each of its starts on a claim, and a LoadBalancer in front of configs/examples/files/hello.yaml.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: notes}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: notes}
spec:
  selector: {matchLabels: {app: notes}}
  template:
    metadata: {labels: {app: notes}}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: notes, persistentVolumeClaim: {claimName: notes}}]
      containers:
        - name: notes
          image: busybox:1.37
          command: [sh, -c, 'cat /proc/sys/kernel/random/boot_id >> /notes/boots && sync && cat /notes/boots && exec sleep 1d']
          volumeMounts: [{name: notes, mountPath: /notes}]
---
apiVersion: v1
kind: Service
metadata: {name: balanced}
spec:
  type: LoadBalancer
  selector: {app: hello}
  ports: [{port: 80, targetPort: 8080}]
