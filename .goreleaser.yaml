version: 2
project_name: preadmit
dist: dist/release
builds:
  - main: ./cmd/preadmit
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
archives:
  - files: [LICENSE, README.md, schemas/*]
    format_overrides:
      - {goos: windows, formats: [zip]}
checksum:
  name_template: checksums.txt
snapshot:
  version_template: '{{ envOrDefault "VERSION" .ShortCommit }}'
changelog:
  disable: true
