FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /factory ./cmd/factory

# The agent CLIs come from npm. Add your project's toolchain in an image built on this one.
FROM node:24-slim
ARG AGENTS=""
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl git \
 && rm -rf /var/lib/apt/lists/* \
 && if [ -n "$AGENTS" ]; then npm install -g $AGENTS; fi \
 && install -d -o node -g node /work
COPY --from=build /factory /usr/local/bin/factory
# The home folder goes with the container, and the project does not.
ENV RALPH_WORKTREES=.ralph/worktrees
USER node
WORKDIR /work
ENTRYPOINT ["factory"]
