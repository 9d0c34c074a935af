# One image for the server and for Ray's nodes, which must all have the same release.
#
#   docker build -f deploy/Dockerfile -t firesteel .

FROM python:3.11-slim-bookworm AS build
COPY tools/packages.txt /packages.txt
RUN apt-get update \
    && apt-get install --yes --no-install-recommends $(grep -v '^#' /packages.txt)
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheels /source

FROM python:3.11-slim-bookworm
# KubeRay's probes use wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libbrotli1 libbz2-1.0 \
        libcurl4 libdeflate0 libedit2 libexpat1 libicu72 liblz4-1 liblzma5 libnghttp2-14 \
        libpcre2-8-0 libpq5 libsnappy1v5 libsqlite3-0 libssl3 libzstd1 tzdata wget zlib1g \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /wheels /wheels
RUN pip install --no-cache-dir "$(echo /wheels/*.whl)[client,ray]" 'ray[default]==2.61.0' \
    && rm -r /wheels \
    && useradd --create-home --uid 1000 firesteel
USER 1000
WORKDIR /home/firesteel
ENV RAY_USAGE_STATS_ENABLED=0
CMD ["firesteel", "--help"]
