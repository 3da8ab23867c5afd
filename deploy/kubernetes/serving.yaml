apiVersion: apps/v1
kind: Deployment
metadata:
  name: ra-capnet
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app: ra-capnet
  template:
    metadata:
      labels:
        app: ra-capnet
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8501"
        prometheus.io/path: /monitoring/prometheus/metrics
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
      containers:
        - name: serving
          image: tensorflow/serving:2.19.1
          command: [tensorflow_model_server]
          args:
            - --port=8500
            - --rest_api_port=8501
            - --model_config_file=/config/models.config
            - --enable_batching
            - --batching_parameters_file=/config/batching.config
            - --monitoring_config_file=/config/monitoring.config
            - --enable_grpc_healthcheck_service
          ports:
            - {name: grpc, containerPort: 8500}
            - {name: rest, containerPort: 8501}
          # Metadata, unlike status, is an error until a version is loaded.
          readinessProbe:
            httpGet: {path: /v1/models/ra_capnet/metadata, port: rest}
          startupProbe:
            grpc: {port: 8500}
            failureThreshold: 60
          livenessProbe:
            grpc: {port: 8500}
            timeoutSeconds: 5
          # Lets the Service stop sending calls before the server goes.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "10"]
          resources:
            requests: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
          volumeMounts:
            - {name: volume, mountPath: /models, subPath: root/serving, readOnly: true}
            - {name: config, mountPath: /config}
      volumes:
        - name: volume
          persistentVolumeClaim: {claimName: ra-capnet, readOnly: true}
        - name: config
          configMap: {name: ra-capnet-serving}
---
apiVersion: v1
kind: Service
metadata:
  name: ra-capnet
spec:
  selector:
    app: ra-capnet
  ports:
    - {name: grpc, port: 8500, targetPort: grpc}
    - {name: rest, port: 8501, targetPort: rest}
