package runner

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/config"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
)

const maxConfigSize = 1 << 20

func (s *session) localProjectText() ([]byte, error) {
	text, err := os.ReadFile(filepath.Join(s.checkout.Root, config.ProjectFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Reject(err.Error(), "make the file readable")
	}
	return text, nil
}

// projectText returns the settings at a commit. If it has none, a file that is not committed counts,
// as after runner init; one that some other commit brought does not.
func (s *session) projectText(commit git.Hash) ([]byte, error) {
	text, err := s.checkout.Read(commit, config.ProjectFile, maxConfigSize)
	if errors.Is(err, checkout.ErrTooLarge) {
		return nil, fault.Reject(config.ProjectFile+" is over the limit of 1 MiB", "shorten it")
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	if tracked, err := s.checkout.Has(s.head, config.ProjectFile); err != nil || tracked && s.head != "" && s.host.AllowedSigners != "" {
		return nil, err
	}
	return s.localProjectText()
}

// loadLocalProject reads the settings that say where the remote is, before there is a tip to read them from.
func (s *session) loadLocalProject(ctx context.Context) error {
	text, err := s.localProjectText()
	if len(s.trusted) > 0 {
		text, err = s.projectText(s.trusted[0])
	}
	if err != nil {
		return err
	}
	s.project, err = config.ParseProject(text)
	s.result.warn(s.project.Warnings...)
	if err == nil || !s.mayHeal {
		return err
	}
	if seen := s.lastSighting().Cached(); s.wasPulled(ctx, text, seen) {
		s.project, err = config.ParseProject(nil) // the tip's settings decide, and are reported if they are still broken
		s.project.Remote, s.project.Branch = seen.Remote, seen.Branch
	}
	return err
}

// wasPulled reports whether settings came from the remote, and are not someone's edit here.
func (s *session) wasPulled(ctx context.Context, text []byte, seen sighting) bool {
	if seen.Remote == "" || len(s.trusted) > 0 {
		return seen.Remote != ""
	}
	committed, _ := s.checkout.Read(s.head, config.ProjectFile, maxConfigSize)
	fetched, _ := s.checkout.Resolve("refs/remotes/" + seen.Remote + "/" + seen.Branch)
	pushed, _ := s.contains(ctx, fetched, s.head)
	return pushed && bytes.Equal(committed, text)
}
