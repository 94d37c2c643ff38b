# From the project's root: docker build -f docker/Dockerfile --build-arg VERSION=v1.0.0 -t assay .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN CGO_ENABLED=1 go build -trimpath -ldflags "-s -w -X main.stamp=$VERSION" -o /assay ./cmd/assay

# DuckDB needs the C and C++ libraries of the Debian that it was linked on.
FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates libstdc++6 && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home assay && install -d -o assay /jobs
COPY --from=build /assay /usr/local/bin/assay
USER 1000
WORKDIR /jobs
ENTRYPOINT ["assay"]
CMD ["--help"]
