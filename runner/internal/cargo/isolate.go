package cargo

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"agent-runner/platform/environ"
)

const (
	targetDirVariable = "CARGO_TARGET_DIR"
	buildDirVariable  = "CARGO_BUILD_BUILD_DIR"
)

// Confined returns Env with all of cargo's output inside Dir. A setting that already keeps it there stands.
func (t Tool) Confined() []string {
	env := t.Env
	target, build := t.outputSettings()
	if t.outside(target) {
		target = t.absolute("target")
		env = environ.Set(env, targetDirVariable, target)
	}
	if t.outside(build) {
		env = environ.Set(env, buildDirVariable, cmp.Or(target, t.absolute("target")))
	}
	return env
}

// Apart returns Env such that Dir shares no intermediate output with another clone. Cargo names that output by paths
// within the workspace and judges it by time, so it would take one clone's test binary for the other's.
// Finished binaries stay where the user's settings put them.
func (t Tool) Apart() []string {
	target, build := t.outputSettings()
	shared := cmp.Or(build, target)
	sum := sha256.Sum256([]byte(t.Ancestors()[0]))
	private := fmt.Sprintf("clone-%x", sum[:8])
	if !t.outside(shared) || filepath.Base(shared) == private || strings.Contains(shared, "{workspace-path-hash}") {
		return t.Env
	}
	return environ.Set(t.Env, buildDirVariable, filepath.Join(shared, private))
}

func (t Tool) outside(dir string) bool {
	within, err := filepath.Rel(t.Ancestors()[0], dir)
	return dir != "" && (err != nil || !filepath.IsLocal(within))
}

// outputSettings returns build.target-dir and build.build-dir as absolute paths. One that is not set is empty.
func (t Tool) outputSettings() (target, build string) {
	root := t.Ancestors()[0]
	target = t.settingPath(root, cmp.Or(t.Getenv(targetDirVariable), t.Getenv("CARGO_BUILD_TARGET_DIR")))
	build = t.settingPath(root, t.Getenv(buildDirVariable))
	for _, file := range t.ConfigFiles() {
		var config struct {
			Build struct {
				Target string `toml:"target-dir"`
				Build  string `toml:"build-dir"`
			}
		}
		text, _ := os.ReadFile(file)
		_ = toml.Unmarshal(text, &config) // cargo reports a broken file better
		base := filepath.Dir(filepath.Dir(file))
		target = cmp.Or(target, t.settingPath(base, config.Build.Target))
		build = cmp.Or(build, t.settingPath(base, config.Build.Build))
	}
	return target, build
}

func (t Tool) settingPath(base, value string) string {
	value = strings.NewReplacer("{workspace-root}", t.Ancestors()[0], "{cargo-cache-home}", t.home()).Replace(value)
	if value == "" || filepath.IsAbs(value) {
		return value
	}
	return filepath.Join(base, value)
}
