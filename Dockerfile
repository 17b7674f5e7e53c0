# `make image` builds the same two images without a Docker daemon. This file is for pipelines that use Docker:
#   docker build --build-arg VERSION=v1.2.3 .
#   docker build --target test-extension .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -buildid= -X github.com/capi-runtime/runtime-sdk/internal/cli/cmd/version.release=$VERSION" \
    -o /out/ . ./test/extension

FROM gcr.io/distroless/static:nonroot AS test-extension
COPY --from=build /out/extension /test-extension
USER 65532:65532
ENTRYPOINT ["/test-extension"]

FROM gcr.io/distroless/static:nonroot AS runtime-sdk
COPY --from=build /out/runtime-sdk /runtime-sdk
USER 65532:65532
ENTRYPOINT ["/runtime-sdk"]
