# A Helm chart and a kustomization of your own, with an image that you build. k8slab downloads helm and kustomize.
# The first `up` stops when the registry is ready, and asks for the image. Any with a shell and httpd will do:
#   skopeo copy docker://busybox:1.37 docker://localhost:5001/shop:dev
# Run `up` again, and the shop is at http://localhost:8081.
name: own
vars: {greeting: hello}   # `k8slab up --var greeting=ahoy` upgrades the release
registry: true
ports: ["8081:30081"]
addons:
  - chart: files/shop
    namespace: shop
    values: {image: "localhost:5001/shop:dev", greeting: "${greeting}"}
  - kustomization: files/visitor
