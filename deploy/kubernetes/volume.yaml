# Holds data/ and root/. The pipeline's tasks write to it, and the servers read root/serving.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ra-capnet
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 50Gi
