# docs/deployment.md lists the two secrets to create before `kubectl apply -k kubernetes`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [redis.yaml, gateway.yaml, workers.yaml]
images:
  # Name the image that you built from the Dockerfile and pushed.
  - {name: peshkar, newName: registry.example/peshkar, newTag: "1"}
