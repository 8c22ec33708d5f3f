resources: [deployment.yaml]
images: [{name: client, newName: "localhost:5001/shop", newTag: dev}]
configMapGenerator: [{name: visitor, literals: ["SHOP=http://shop.shop.svc.cluster.local/"]}]
