image: busybox:1.37
greeting: welcome
replicas: 1
nodePort: 30081
migration: echo migrated
