package gate

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"agent-runner/runner/internal/cargo"
)

const lockFile = "Cargo.lock"

// sessionVariables differ from one login, terminal or git command to the next, and say nothing about the code.
// Every other variable counts, because a build script or a test may read any.
var sessionVariables = strings.Fields(`_ PWD OLDPWD SHLVL SSH_* TERM TERM_* COLORTERM COLUMNS LINES NO_COLOR CLICOLOR* LS_COLORS
	TMUX TMUX_* STY WINDOW WINDOWID GPG_TTY PS1 PS2 PROMPT_COMMAND HIST* MAIL MAILTO MOTD_SHOWN EDITOR VISUAL PAGER
	XDG_SESSION_* XDG_SEAT XDG_VTNR DBUS_SESSION_BUS_ADDRESS INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID
	GIT_REFLOG_ACTION GIT_AUTHOR_* GIT_COMMITTER_* GIT_EDITOR GIT_PAGER GIT_EXEC_PATH GIT_SSH* GIT_TRACE*
	AGENT_RUNNER_* CARGO_TERM_*`)

// settingFiles are looked for in the root and in every directory above it.
var settingFiles = strings.Fields("rustfmt.toml .rustfmt.toml clippy.toml .clippy.toml rust-toolchain rust-toolchain.toml Cargo.toml")

// inputs is all that a reusable stage depends on, at one moment.
type inputs struct {
	files tree
	// rest covers everything but the workspace's lock file, which cargo itself may write.
	rest digest
}

func (in inputs) key() digest {
	sum := newSum()
	sum.add(string(in.rest), in.files[lockFile].hash)
	return sum.digest()
}

func (g *Gate) readInputs(ctx context.Context, stages []Stage, tools toolchain) (inputs, error) {
	files, err := g.readTree(ctx)
	if err != nil {
		return inputs{}, err
	}
	host, err := os.Hostname()
	sum := newSum()
	sum.add(host, g.root(), g.config.OSVersion, tools.cargo, tools.rustfmt, tools.clippy, tools.rustc)
	for _, stage := range stages {
		sum.add(stage.Name, stage.Run, strconv.FormatBool(g.configured()))
	}
	sum.add(buildEnvironment(g.config.Env)...)
	for _, file := range g.settings() {
		sum.file(file)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name != lockFile {
			sum.add(name, files[name].mode, files[name].hash)
		}
	}
	return inputs{files: files, rest: sum.digest()}, err
}

func buildEnvironment(env []string) []string {
	pairs := map[string]string{}
	for _, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		if !slices.ContainsFunc(sessionVariables, func(glob string) bool { matched, _ := path.Match(glob, name); return matched }) {
			pairs[name] = pair
		}
	}
	return slices.Sorted(maps.Values(pairs))
}

// settings lists the files, inside the checkout or not, that may configure cargo, rustfmt or clippy.
func (g *Gate) settings() []string {
	home := g.tool.Getenv("HOME")
	dirs := append(g.tool.Ancestors(), home, filepath.Join(home, "Library", "Application Support", "rustfmt"),
		filepath.Join(cmp.Or(g.tool.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "rustfmt"))
	if dir := g.tool.Getenv("CLIPPY_CONF_DIR"); dir != "" {
		dirs = append(dirs, resolve(g.root(), dir))
	}
	files := g.tool.ConfigFiles()
	for _, dir := range dirs {
		for _, name := range settingFiles {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}

func resolve(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// borrowing finds the settings by which cargo's config pulls in more code or more config.
var borrowing = regexp.MustCompile(`(?m)^\s*(paths|include)\s*=|^\s*\[\[include\]\]`)

// selfContained reports whether files hold all of the code. A path dependency, a patch
// or a link that leads anywhere else could change unseen.
func (g *Gate) selfContained(files tree, workspace *cargo.Workspace) bool {
	root := g.root()
	var used []string
	for name, file := range files {
		full := filepath.Join(root, name)
		if file.mode == modeLink {
			used = append(used, full)
		}
		if path.Base(name) == "Cargo.toml" {
			text, _ := os.ReadFile(full)
			used = append(used, namedPaths(filepath.Dir(full), text)...)
		}
	}
	for _, config := range g.tool.ConfigFiles() {
		text, _ := os.ReadFile(config)
		if borrowing.Match(text) {
			return false
		}
		used = append(used, namedPaths(filepath.Dir(filepath.Dir(config)), text)...)
	}
	used = append(used, workspacePaths(workspace)...)
	covered := files.paths(root)
	return !slices.ContainsFunc(used, func(name string) bool {
		resolved, err := filepath.EvalSymlinks(name)
		return err == nil && !covered[resolved]
	})
}

func namedPaths(dir string, text []byte) []string {
	names := cargo.NamedPaths(text)
	for i, name := range names {
		names[i] = resolve(dir, name)
	}
	return names
}

func workspacePaths(workspace *cargo.Workspace) []string {
	if workspace == nil {
		return nil
	}
	var names []string
	for _, p := range workspace.Packages {
		names = append(names, p.Manifest)
		for _, d := range p.Dependencies {
			if d.Path != "" {
				names = append(names, d.Path)
			}
		}
	}
	return names
}

// paths returns the full path of every file, and of every directory that holds one.
func (t tree) paths(root string) map[string]bool {
	paths := map[string]bool{root: true}
	for name := range t {
		for full := filepath.Join(root, name); !paths[full]; full = filepath.Dir(full) {
			paths[full] = true
		}
	}
	return paths
}

// stamp changes when a file is written, even if it gets its old content back, as with git stash and git stash pop.
func (t tree) stamp(root string) digest {
	sum := newSum()
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if info, err := os.Lstat(filepath.Join(root, name)); err == nil && name != lockFile {
			sum.add(name, strconv.FormatInt(info.ModTime().UnixNano(), 10))
		}
	}
	return sum.digest()
}
