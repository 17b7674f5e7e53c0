# Development images. A live update needs a shell, tar and a directory that the Pod's user can write to.
FROM alpine:3.22 AS run
RUN install -d -o 65532 -g 65532 /app
COPY --chown=65532:65532 supervise.sh program /app/
USER 65532:65532

FROM golang:1.26 AS delve
RUN CGO_ENABLED=0 go install github.com/go-delve/delve/cmd/dlv@v1.27.2

FROM run AS debug
COPY --from=delve /go/bin/dlv /usr/local/bin/
ENV XDG_CONFIG_HOME=/app
