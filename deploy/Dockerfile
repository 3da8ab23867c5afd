# The pipeline and the embedded server. From the repository's top:
#   docker build -f deploy/Dockerfile -t ra-capnet .
# Debian 13's glibc is new enough for TFX's wheels as they are.
FROM python:3.13-slim-trixie

ENV NO_GCE_CHECK=true
COPY requirements.lock /tmp/
RUN pip install --no-cache-dir --constraint /tmp/requirements.lock uv
COPY pyproject.toml README.md LICENSE /src/
COPY ra_capnet_keras /src/ra_capnet_keras
COPY ra_capnet_cli /src/ra_capnet_cli
COPY serving /src/serving
COPY tfx_pipeline /src/tfx_pipeline

# For a GPU: --build-arg ALSO='tensorflow[and-cuda]'
ARG ALSO=
RUN uv pip install --system --no-cache --compile-bytecode --constraint /tmp/requirements.lock \
        '/src[pipeline,pretrained,kubeflow]' ${ALSO:+"$ALSO"} \
    && python -m spacy download en_core_web_sm \
    && useradd --create-home --uid 1000 ra-capnet
USER 1000
ENTRYPOINT ["ra-capnet"]
