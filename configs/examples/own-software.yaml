# A Helm chart and a kustomization of your own. k8slab downloads helm and kustomize, and loads the images onto the nodes.
name: own
vars: {greeting: hello}   # `k8slab up --var greeting=ahoy` upgrades the release
addons:
  - chart: files/shop
    namespace: shop
    values: {greeting: "${greeting}"}
  - kustomization: files/visitor
