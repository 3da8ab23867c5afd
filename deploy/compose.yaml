# DATA and ROOT name folders on the host, and user 1000 must be able to write to ROOT.
#   docker compose run --rm pipeline
#   docker compose up serving
name: ra-capnet

services:
  pipeline:
    profiles: [pipeline]
    image: ra-capnet
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [pipeline, run, --data=/srv/data, --root=/srv/root]
    volumes:
      - ${DATA:?name the data folder}:/srv/data:ro
      - ${ROOT:?name the pipeline root}:/srv/root

  serving:
    image: tensorflow/serving:2.19.1
    entrypoint: tensorflow_model_server
    command:
      - --port=8500
      - --rest_api_port=8501
      - --model_config_file=/config/models.config
      - --enable_batching
      - --batching_parameters_file=/config/batching.config
      - --monitoring_config_file=/config/monitoring.config
      - --enable_grpc_healthcheck_service
    ports:
      - 127.0.0.1:8500:8500
      - 127.0.0.1:8501:8501
    volumes:
      - ${ROOT:?name the pipeline root}/serving:/models:ro
      - ./tf_serving:/config:ro
    restart: unless-stopped
