package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"agent-runner/runner/internal/fault"
)

// Host is one machine's settings. Whatever grants trust or names where a secret goes is only here,
// out of reach of a push. Paths are absolute.
type Host struct {
	Path           string
	Agent          string
	Key            string
	AllowedSigners string
	RetryFor       time.Duration
	Webhook        string
	Forge          Forge
	Warnings       []string
}

// Forge says where commit statuses go.
type Forge struct {
	URL       string `toml:"url"`
	Repo      string `toml:"repo"`
	TokenFile string `toml:"token_file"`
}

type hostFile struct {
	Agent          string `toml:"agent"`
	Key            string `toml:"key"`
	AllowedSigners string `toml:"allowed_signers"`
	RetryFor       string `toml:"retry_for"`
	Webhook        string `toml:"webhook"`
	Forge          Forge  `toml:"forge"`
}

// ReadHost reads the host's file, if there is one. XDG_CONFIG_HOME is not consulted: cron does not set it,
// and a run that missed the file would also miss allowed_signers.
func ReadHost(home string) (Host, error) {
	dir := filepath.Join(home, ".config", "agent-runner")
	host := Host{Path: filepath.Join(dir, "config.toml"), RetryFor: 2 * time.Minute}
	if home == "" {
		return host, fault.Reject("HOME is not set, so the host's settings cannot be found", "set HOME")
	}
	text, err := os.ReadFile(host.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return host, nil
	}
	if err != nil {
		return host, fault.Reject(err.Error(), "make the file readable, or remove it")
	}
	src := source{host.Path, text}
	var file hostFile
	if host.Warnings, err = decode(src, &file); err != nil {
		return host, err
	}
	host.Agent, host.Webhook, host.Forge = file.Agent, file.Webhook, file.Forge
	host.Key = Expand(file.Key, home, dir)
	host.AllowedSigners = Expand(file.AllowedSigners, home, dir)
	host.Forge.TokenFile = Expand(file.Forge.TokenFile, home, dir)
	if file.RetryFor == "0" || file.RetryFor == "0s" {
		host.RetryFor = 0
		return host, nil
	}
	err = src.duration("retry_for", file.RetryFor, &host.RetryFor)
	return host, err
}
