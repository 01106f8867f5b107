version: 2
project_name: ralph-factory

builds:
  - main: ./cmd/factory
    binary: factory
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/ralphfactory/ralph-factory/internal/ui/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files: [README.md, docs/*, examples/**/*, schema/*]

checksum:
  name_template: checksums.txt
