#!/bin/sh
# A relay without the runner: by-hand.sh STEPS. It claims nothing, checks no output, and tries nothing twice.
set -e
steps=$1 file=.agent-handoff.md

git pull --quiet --ff-only origin main
if test -f Cargo.toml; then
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	cargo test --workspace
fi
sh -ec "$steps"
printf -- '- **Outcome**: passed, by hand, %s\n' "$(date -u +%FT%TZ)" >>"$file"
git commit --quiet --message "Answer in $file" "$file"
git push --quiet origin main
