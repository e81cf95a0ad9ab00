package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/config"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/lineage"
	"agent-runner/runner/internal/remote"
)

// view is the handoff file as one commit has it. Every decision is made on a view of the remote's tip,
// never on the working tree.
type view struct {
	commit git.Hash
	file   *handoff.File
}

// sighting is the last time that the remote answered.
type sighting struct {
	Tip    git.Hash  `json:"tip"`
	At     time.Time `json:"at"`
	Remote string    `json:"remote"`
	Branch string    `json:"branch"`
}

func (s *session) lastSighting() journal.Slot[sighting] {
	return journal.NewSlot[sighting](s.store, "seen.json")
}

func (s *session) connect() (err error) {
	if s.remote != nil {
		return nil
	}
	s.remote, err = remote.New(remote.Options{
		Git: s.checkout.Git, Config: s.checkout.Config, GitDir: s.checkout.CommonDir, Name: s.project.Remote, Key: s.host.Key,
		RetryFor: s.retryFor(), Notify: func(line string) { s.Progress.Say(s.redact(line)) }, Landed: s.forgeHas,
	})
	return err
}

func (s *session) upstream() string { return s.project.Remote + "/" + s.project.Branch }

// fetch finds the remote's tip, and checks that it can be trusted.
func (s *session) fetch(ctx context.Context) error {
	if err := s.connect(); err != nil {
		return err
	}
	tip, err := s.remote.Fetch(ctx, s.project.Branch, s.tip, s.head)
	if err != nil {
		return err
	}
	return s.advance(ctx, tip)
}

// advance takes note of a new tip.
func (s *session) advance(ctx context.Context, tip git.Hash) error {
	if err := s.verify(ctx, tip); err != nil {
		return err
	}
	s.ownTip = s.ownTip && tip == s.tip
	if s.tip = tip; !s.DryRun && !s.offBranch {
		s.lastSighting().Cache(sighting{tip, time.Now(), s.project.Remote, s.project.Branch})
	}
	return nil
}

// look fetches and reads.
func (s *session) look(ctx context.Context) error {
	if err := s.fetch(ctx); err != nil {
		return err
	}
	return s.read()
}

// read brings the settings and the view up to the tip.
func (s *session) read() error {
	if s.view != nil && s.view.commit == s.tip {
		return nil
	}
	text, err := s.projectText(s.tip)
	if err != nil {
		return err
	}
	project, err := config.ParseProject(text)
	if err != nil {
		return s.onRemote(err)
	}
	// A new remote or branch takes effect once it has been pulled.
	project.Remote, project.Branch = s.project.Remote, s.project.Branch
	if s.tracer == nil || project.HandoffFile != s.project.HandoffFile {
		s.tracer = lineage.New(s.checkout, project.HandoffFile)
	}
	s.project = project
	s.result.warn(project.Warnings...)
	file, err := s.readFile(s.tip, project.HandoffFile)
	if err != nil {
		return s.onRemote(err)
	}
	s.result.warn(warningsOf(file)...)
	s.view = &view{s.tip, file}
	return nil
}

func warningsOf(file *handoff.File) []string {
	var warnings []string
	for _, w := range file.Warnings {
		warnings = append(warnings, fmt.Sprintf("%s:%d: %s", file.Name, w.Line, w.Reason))
	}
	return warnings
}

// readFile parses a file of a commit. One that is not there has no entries.
func (s *session) readFile(commit git.Hash, name string) (*handoff.File, error) {
	source, err := s.checkout.Read(commit, name, handoff.MaxSize)
	if errors.Is(err, checkout.ErrTooLarge) {
		return nil, handoff.TooLarge(name)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return handoff.Parse(name, source)
}

// onRemote says that a faulty file is the remote's, since the checkout's copy may look fine.
func (s *session) onRemote(err error) error {
	f := *fault.Of(err)
	if s.tip != s.head {
		f.Reason += fmt.Sprintf(" (on %s, at %s)", s.upstream(), s.tip.Short())
	}
	return &f
}

// ownFiles are the files that the runners' commits change, and that no gate depends on.
func (s *session) ownFiles() []string { return []string{s.project.HandoffFile, s.project.ArchiveFile} }

func (s *session) sameCode(ctx context.Context, a, b git.Hash) (bool, error) {
	return s.checkout.SameApartFrom(ctx, a, b, s.ownFiles()...)
}

// contains reports whether commit is tip or one of its ancestors. An unborn branch is before everything.
func (s *session) contains(ctx context.Context, tip, commit git.Hash) (bool, error) {
	if commit == "" || tip == "" {
		return commit == "", nil
	}
	return s.checkout.Git.Contains(ctx, tip, commit)
}

// lastKnownTip is the best that can be had without the remote.
func (s *session) lastKnownTip() (sighting, error) {
	seen := s.lastSighting().Cached()
	tip, err := s.checkout.Resolve(string(seen.Tip))
	if tip != "" || err != nil {
		return seen, err
	}
	tracking, err := s.checkout.Resolve(s.trackingRef(s.project.Branch))
	seen = sighting{Tip: cmp.Or(tracking, s.head)}
	for _, trace := range []string{"logs/refs/remotes/" + s.project.Remote + "/HEAD", "logs/refs/remotes/" + s.upstream(), "FETCH_HEAD"} {
		if info, err := os.Stat(filepath.Join(s.checkout.CommonDir, trace)); err == nil && info.Size() > 0 && info.ModTime().After(seen.At) {
			seen.At = info.ModTime()
		}
	}
	return seen, err
}
