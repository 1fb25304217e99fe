# Adds the module to an official Redis or Valkey image, Debian or Alpine. See docs/deploy.md.
#
#     docker build -f packaging/Dockerfile --build-arg BASE=valkey/valkey:9-alpine -t hllguard .
ARG BASE=redis:8

FROM ${BASE} AS base
RUN if command -v apk; then \
        apk add --no-cache libsodium jansson; \
    else \
        apt-get update && apt-get install -y --no-install-recommends libsodium23 libjansson4 && \
        rm -rf /var/lib/apt/lists/*; \
    fi

FROM base AS build
RUN if command -v apk; then \
        apk add --no-cache make gcc musl-dev libsodium-dev jansson-dev; \
    else \
        apt-get update && \
        apt-get install -y --no-install-recommends make gcc libc6-dev libsodium-dev libjansson-dev; \
    fi
COPY . /source
RUN make -C /source -j"$(nproc)" module BUILD=/build

FROM base
COPY --from=build /build/hllguard-module.so /usr/lib/hllguard/
# The image's entry point puts the server's name first. Mount the policy and its keys at run time.
CMD ["--loadmodule", "/usr/lib/hllguard/hllguard-module.so", "/etc/hllguard/policy.json"]
