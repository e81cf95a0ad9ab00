# Makes a remote, and a home with a checkout for each of three agents. The gate is red while a file "broken" exists.
git init -q --bare -b main remote.git
for agent in claude codex hermes; do
  export HOME="$WORK/$agent"
  mkdir -p "$HOME/.config/agent-runner"
  cd "$HOME"
  printf 'agent = "%s"\nretry_for = "0"\n' $agent >.config/agent-runner/config.toml
  printf '[user]\nname = %s\nemail = %s@example.com\n[init]\ndefaultBranch = main\n' $agent $agent >.gitconfig
  git clone -q "$WORK/remote.git" project
  cd project
  test -e README.md && continue
  echo 'A project.' >README.md
  echo '# Handoffs' >.agent-handoff.md
  cat >.agent-runner.toml <<'TOML'
history = "none"

[[agent]]
name = "Claude"

[[agent]]
name = "Codex"

[[agent]]
name = "Hermes"

[[gate]]
name = "check"
run = "test ! -e broken"
reuse = true
TOML
  git add -A
  git commit -qm Start
  git push -qu origin main
done
