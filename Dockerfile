# Node.js is needed only to build the frontend, which the wheel then carries.
FROM node:22-bookworm-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends make python3-venv
WORKDIR /source
COPY . .
RUN make wheel

FROM python:3.11-slim-bookworm
RUN --mount=from=build,source=/source/dist,target=/dist pip install --no-cache-dir /dist/*.whl
RUN useradd --create-home --uid 10001 threadfold && install -d -o threadfold -m 700 /data
USER 10001
# Compiles the rules for providers' tokens into the image's cache, which each new container would otherwise do.
RUN python -c "import kingfisher_sdk; kingfisher_sdk.Rules()"
ENV THREADFOLD_HOST=0.0.0.0 THREADFOLD_DATA_DIR=/data
VOLUME /data
EXPOSE 3000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(f'http://127.0.0.1:{os.getenv(\"THREADFOLD_PORT\") or 3000}/healthz', timeout=5)"]
ENTRYPOINT ["threadfold"]
