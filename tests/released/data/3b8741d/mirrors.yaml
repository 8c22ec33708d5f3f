docker.io: http://127.0.0.1:5000
ghcr.io: http://127.0.0.1:5000
https://cloud-images.ubuntu.com: http://127.0.0.1:8080/cloud-images.ubuntu.com
https://dl.k8s.io: http://127.0.0.1:8080/dl.k8s.io
https://factory.talos.dev: http://127.0.0.1:8080/factory.talos.dev
https://get.helm.sh: http://127.0.0.1:8080/get.helm.sh
https://github.com: http://127.0.0.1:8080/github.com
registry.k8s.io: http://127.0.0.1:5000
