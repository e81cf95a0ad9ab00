package gate

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"agent-runner/runner/internal/fault"
	"agent-runner/steps/shell"
)

// probeTimeout leaves rustup time to install a toolchain that the checkout asks for.
const probeTimeout = 10 * time.Minute

// toolchain is what each tool says about its version. A tool that is missing says nothing.
type toolchain struct{ cargo, rustfmt, clippy, rustc string }

// name returns the likes of "cargo 1.95.0".
func (t toolchain) name() string {
	name, _, _ := strings.Cut(t.cargo, "\n")
	name, _, _ = strings.Cut(name, " (")
	return name
}

// Ready checks that the stages' tools are there, and names the toolchain if the checkout has a Cargo.toml.
// A missing tool is a problem of the host, not a red gate.
func (g *Gate) Ready(ctx context.Context) (string, error) {
	tools, err := g.toolchain(ctx)
	return tools.name(), err
}

func (g *Gate) toolchain(ctx context.Context) (toolchain, error) {
	if !g.hasCargoToml() {
		return toolchain{}, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	choice := g.toolchainChoice()
	if tools, ok := g.probes[choice]; ok {
		return tools, nil
	}
	tools, err := g.probe(ctx)
	if ctx.Err() != nil {
		return toolchain{}, context.Cause(ctx)
	}
	if err != nil && !g.configured() {
		return toolchain{}, err
	}
	g.probes[choice] = tools
	return tools, nil
}

// toolchainChoice changes when a pull or a step selects or installs another toolchain.
func (g *Gate) toolchainChoice() digest {
	sum := newSum()
	for _, dir := range g.tool.Ancestors() {
		sum.file(filepath.Join(dir, "rust-toolchain"))
		sum.file(filepath.Join(dir, "rust-toolchain.toml"))
	}
	rustup := cmp.Or(g.tool.Getenv("RUSTUP_HOME"), filepath.Join(g.tool.Getenv("HOME"), ".rustup"))
	sum.file(filepath.Join(rustup, "settings.toml"))
	installed, _ := filepath.Glob(filepath.Join(rustup, "toolchains", "*", "bin"))
	cargo, _ := shell.LookPath("cargo", g.config.Env)
	for _, path := range append(installed, cargo) {
		if info, err := os.Stat(path); err == nil {
			sum.add(path, info.ModTime().String())
		}
	}
	return sum.digest()
}

// probe runs the tools, because rustup has a proxy on the PATH also for those that are not installed.
func (g *Gate) probe(ctx context.Context) (toolchain, error) {
	if _, err := shell.LookPath("cargo", g.config.Env); err != nil {
		return toolchain{}, fault.Block("toolchain", "cargo is not installed, or not on the PATH",
			"install Rust with rustup or the system's package manager, or set [[gate]] in .agent-runner.toml")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, errors.New("no answer within "+probeTimeout.String()))
	defer cancel()
	var (
		tools                        toolchain
		noCargo, noRustfmt, noClippy error
		probes                       sync.WaitGroup
	)
	probes.Go(func() { tools.cargo, noCargo = g.tool.Ask(ctx, "cargo", "--version") })
	probes.Go(func() { tools.rustfmt, noRustfmt = g.tool.Ask(ctx, "cargo", "fmt", "--version") })
	probes.Go(func() { tools.clippy, noClippy = g.tool.Ask(ctx, "cargo", "clippy", "--version") })
	// Cargo's config may name a compiler that is not on the PATH, so this one need not answer.
	probes.Go(func() { tools.rustc, _ = g.tool.Ask(ctx, cmp.Or(g.tool.Getenv("RUSTC"), "rustc"), "-vV") })
	probes.Wait()
	switch {
	case noCargo != nil:
		return tools, g.unusable("cargo does not work", noCargo, "run cargo --version in the checkout; rustup toolchain install adds a missing toolchain")
	case noRustfmt != nil && noClippy != nil:
		return tools, g.unusable("rustfmt and clippy are missing", noRustfmt, addComponent("rustfmt clippy"))
	case noRustfmt != nil:
		return tools, g.unusable("rustfmt is missing", noRustfmt, addComponent("rustfmt"))
	case noClippy != nil:
		return tools, g.unusable("clippy is missing", noClippy, addComponent("clippy"))
	}
	return tools, nil
}

func (g *Gate) unusable(what string, why error, hint string) error {
	return fault.Block("toolchain", g.oneLine(what+": "+why.Error()), hint)
}

func addComponent(names string) string {
	return "rustup component add " + names + " (without rustup, use the system's package manager)"
}
