# kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/volume.yaml
  - kubernetes/serving.yaml
configMapGenerator:
  - name: ra-capnet-serving
    files:
      - tf_serving/models.config
      - tf_serving/batching.config
      - tf_serving/monitoring.config
