FROM --platform=$BUILDPLATFORM golang:1.26.8-alpine3.23 AS build
WORKDIR /src
COPY . .
ARG TARGETARCH VERSION=unreleased
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /orderfeed ./cmd/orderfeed

# The binary is static. Alpine adds root certificates, and wget for health checks.
FROM alpine:3.23.7
COPY --from=build /orderfeed /usr/local/bin/orderfeed
USER 65532:65532
EXPOSE 8080 9090
ENTRYPOINT ["orderfeed"]
# This listens beyond loopback, so set ORDERFEED_PUBLIC_URL to where callers reach the API.
CMD ["serve", "all", "--listen", ":8080"]
