resources: [deployment.yaml]
images: [{name: client, newName: busybox, newTag: "1.37"}]
configMapGenerator: [{name: visitor, literals: ["SHOP=http://shop.shop.svc.cluster.local/"]}]
