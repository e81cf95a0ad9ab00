package config

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"agent-runner/platform"
	"agent-runner/runner/internal/gate"
	"agent-runner/runner/internal/handoff"
	"agent-runner/steps"
)

// ProjectFile is the name of the repository's settings, at its root.
const ProjectFile = ".agent-runner.toml"

// NoHistory is the value of history that closes no entry.
const NoHistory = "none"

// Leftovers says what becomes of tracked files that steps change and do not commit.
type Leftovers string

// The choices for leftovers.
const (
	Keep   Leftovers = "keep"
	Stash  Leftovers = "stash"
	Commit Leftovers = "commit"
)

// Project is a repository's settings, with defaults filled in.
type Project struct {
	Remote, Branch           string
	HandoffFile, ArchiveFile string
	// History is a commit, NoHistory, or empty.
	History                  string
	StepTimeout, GateTimeout time.Duration
	Leftovers                Leftovers
	Roster                   []steps.Agent
	Gate                     []gate.Stage
	ISO                      steps.ISO
	ISODir                   string
	Commands                 platform.Commands
	Warnings                 []string
}

type projectFile struct {
	Remote      string                                  `toml:"remote"`
	Branch      string                                  `toml:"branch"`
	HandoffFile string                                  `toml:"handoff_file"`
	History     string                                  `toml:"history"`
	StepTimeout string                                  `toml:"step_timeout"`
	GateTimeout string                                  `toml:"gate_timeout"`
	Leftovers   string                                  `toml:"leftovers"`
	Agents      []struct{ Name, Host, OS, Role string } `toml:"agent"`
	Gate        []struct {
		Name, Run string
		Reuse     bool
	} `toml:"gate"`
	ISO struct {
		OS, Preflight, Dir string
		Binaries           []string
	} `toml:"iso"`
	Commands map[string][]string `toml:"commands"`
}

var badRefName = regexp.MustCompile(`^[-/.]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|[/.]$|\.lock$`)

// ParseProject reads the text of ProjectFile, which may be empty.
func ParseProject(text []byte) (Project, error) {
	src := source{ProjectFile, text}
	var file projectFile
	warnings, err := decode(src, &file)
	if err != nil {
		return Project{}, err
	}
	p := Project{
		Remote: cmp.Or(file.Remote, "origin"), Branch: cmp.Or(file.Branch, "main"),
		HandoffFile: path.Clean(cmp.Or(file.HandoffFile, ".agent-handoff.md")), History: strings.TrimSpace(file.History),
		StepTimeout: 2 * time.Hour, GateTimeout: 2 * time.Hour, Leftovers: Leftovers(strings.ToLower(cmp.Or(file.Leftovers, string(Keep)))),
		Warnings: warnings,
	}
	if strings.EqualFold(p.History, NoHistory) {
		p.History = NoHistory
	}
	p.ArchiveFile = strings.TrimSuffix(p.HandoffFile, ".md") + "-archive.md"
	err = cmp.Or(p.check(src), src.duration("step_timeout", file.StepTimeout, &p.StepTimeout),
		src.duration("gate_timeout", file.GateTimeout, &p.GateTimeout),
		p.readRoster(src, file), p.readGate(src, file), p.readISO(src, file), p.readCommands(src, file))
	return p, err
}

func (p *Project) check(src source) error {
	switch {
	case badRefName.MatchString(p.Remote):
		return src.invalid("remote", p.Remote, "not the name of a remote", "git remote lists the names")
	case badRefName.MatchString(p.Branch):
		return src.invalid("branch", p.Branch, "not the name of a branch", `write it as in branch = "main"`)
	case !filepath.IsLocal(p.HandoffFile) || p.HandoffFile == "." || strings.ContainsAny(p.HandoffFile, "\r\n\x00") ||
		slices.Contains(strings.Split(strings.ToLower(p.HandoffFile), "/"), ".git"):
		return src.invalid("handoff_file", p.HandoffFile, "not a file in the repository", "give a path from the repository's root")
	case !slices.Contains([]Leftovers{Keep, Stash, Commit}, p.Leftovers):
		return src.invalid("leftovers", string(p.Leftovers), "unknown choice", `use "keep", "stash" or "commit"`)
	}
	return nil
}

func (src source) os(key, value string) (platform.OS, error) {
	os, ok := platform.ParseOS(value)
	if !ok && value != "" {
		return "", src.invalid(key, value, "unknown operating system", `use "linux", "freebsd" or "macos"`)
	}
	return os, nil
}

func (p *Project) readRoster(src source, file projectFile) error {
	for _, a := range file.Agents {
		name := strings.TrimSpace(a.Name)
		if name == "" {
			return src.invalid("agent", "", "an agent has no name", "give each [[agent]] a name")
		}
		if _, twice := p.Agent(name); twice || !handoff.ValidName(name) {
			return src.invalid("name", a.Name, "not a name, or in the roster twice", "give each agent its own name, of letters, digits, spaces and hyphens")
		}
		os, err := src.os("os", a.OS)
		if err != nil {
			return err
		}
		p.Roster = append(p.Roster, steps.Agent{Name: name, Host: strings.TrimSpace(a.Host), OS: os})
	}
	return nil
}

func (p *Project) readGate(src source, file projectFile) error {
	for _, stage := range file.Gate {
		if strings.TrimSpace(stage.Name) == "" || strings.TrimSpace(stage.Run) == "" {
			return src.invalid("gate", "", "a stage lacks its name or its command", "give each [[gate]] both name and run")
		}
		p.Gate = append(p.Gate, gate.Stage{Name: stage.Name, Run: stage.Run, Reuse: stage.Reuse})
	}
	return nil
}

func (p *Project) readISO(src source, file projectFile) (err error) {
	p.ISO, p.ISODir = steps.ISO{Binaries: file.ISO.Binaries, Preflight: strings.TrimSpace(file.ISO.Preflight)}, file.ISO.Dir
	p.ISO.OS, err = src.os("os", file.ISO.OS)
	return err
}

func (p *Project) readCommands(src source, file projectFile) error {
	p.Commands = platform.DefaultCommands()
	for _, key := range slices.Sorted(maps.Keys(file.Commands)) {
		os, known := platform.ParseOS(key)
		if !known && key != "any" {
			return src.invalid(key, "", "not an operating system", "under [commands], use linux, freebsd or any")
		}
		for _, name := range file.Commands[key] {
			p.Commands[name] = os
		}
	}
	for _, name := range file.Commands["any"] {
		delete(p.Commands, name)
	}
	return nil
}

// Agent looks a name up in the roster.
func (p *Project) Agent(name string) (steps.Agent, bool) {
	for _, agent := range p.Roster {
		if strings.EqualFold(agent.Name, name) {
			return agent, true
		}
	}
	return steps.Agent{}, false
}

// Complete fills in from the roster what an entry left out of an agent.
func (p *Project) Complete(agent steps.Agent) steps.Agent {
	if listed, ok := p.Agent(agent.Name); ok {
		agent = steps.Agent{Name: listed.Name, Host: cmp.Or(agent.Host, listed.Host), OS: cmp.Or(agent.OS, listed.OS)}
	}
	return agent
}
