# The custom resource stands before its namespace and its definition, which k8slab must apply first.
apiVersion: example.test/v1
kind: Greeting
metadata: {name: first, namespace: greetings}
spec: {text: "1.30", times: 2}
---
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: greetings}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: salutations.example.test}
    spec:
      group: example.test
      scope: Namespaced
      names: {kind: Greeting, plural: salutations}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec: {type: object, properties: {text: {type: string}, times: {type: integer}}}
