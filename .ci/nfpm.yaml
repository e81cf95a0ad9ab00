name: agent-runner
version: ${VERSION}
arch: ${ARCH}
section: devel
maintainer: The runner project <runner@example.invalid>
description: |-
  relay work between coding agents through a Markdown file in git
  runner runs the gate and an entry's steps, and pushes the outcome.
depends: ["git (>= 1:2.38)"]
recommends: [openssh-client]
suggests: [cron]
contents:
  - { src: "${STAGE}/runner", dst: /usr/bin/runner, expand: true }
  - { src: "${STAGE}/man/*", dst: /usr/share/man/man1/, expand: true }
  - { src: "${STAGE}/completions/runner.bash", dst: /usr/share/bash-completion/completions/runner, expand: true }
  - { src: "${STAGE}/completions/runner.zsh", dst: /usr/share/zsh/vendor-completions/_runner, expand: true }
  - { src: "${STAGE}/completions/runner.fish", dst: /usr/share/fish/vendor_completions.d/runner.fish, expand: true }
  - { src: README.md, dst: /usr/share/doc/agent-runner/README.md }
  - { src: docs, dst: /usr/share/doc/agent-runner/docs, type: tree }
