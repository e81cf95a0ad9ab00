package runner

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"agent-runner/platform"
	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/config"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/outcome"
)

// Doctor checks all that a relay needs of this host, and changes nothing. Each finding comes with its fix.
func Doctor(ctx context.Context, options Options) Result {
	options.DryRun = true
	options.RetryFor = cmp.Or(options.RetryFor, new(3*time.Second))
	return within(ctx, options, func(s *session) error {
		reached := s.examineRemote(ctx)
		if !reached {
			seen, _ := s.lastKnownTip()
			s.tip = cmp.Or(s.tip, seen.Tip)
		}
		if s.examine("handoff file", s.project.HandoffFile+" can be read", s.read()) {
			s.examineIdentity()
			s.examineHistory()
		}
		_, err := s.checkClean(ctx)
		if err == nil && reached {
			err = s.checkPushed(ctx)
		}
		s.examine("checkout", "on "+s.project.Branch+", with nothing changed", cmp.Or(err, s.checkSurvivors(ctx)))
		toolchain, err := s.theGate(ctx).Ready(ctx)
		s.examine("toolchain", cmp.Or(toolchain, "the gate needs no cargo"), err)
		s.examineGit(ctx)
		s.examineExtras(ctx)
		s.result.Raise(Passed, "this host is ready", "")
		return s.warnOfJournal()
	})
}

// examine records a check, and reports whether it passed.
func (s *session) examine(subject, fine string, err error) bool {
	finding := Finding{Subject: subject, Severity: Fine, Reason: fine}
	if err != nil {
		f := fault.Of(err)
		finding = Finding{subject, Problem, f.Reason, f.Hint}
	}
	s.result.Find(finding)
	return err == nil
}

func (s *session) examineRemote(ctx context.Context) (reached bool) {
	if err := s.fetch(ctx); err != nil {
		subject := map[fault.Cause]string{"key": "key", "host-key": "host key", "untrusted": "trust"}[fault.Of(err).Cause]
		s.examine(cmp.Or(subject, "remote"), "", err)
		s.result.Findings = append(s.result.Findings, Finding{"push access", Warning, "not checked", "mend the above first"})
		return false
	}
	s.examine("remote", s.remote.URL()+" answers", nil)
	s.examine("key", s.remote.Describe(ctx), nil)
	s.examine("push access", "granted; hooks and branch protection judge only a real push", s.remote.CheckPush(ctx))
	return true
}

func (s *session) examineIdentity() {
	me, err := s.whoAmI()
	if !s.examine("identity", fmt.Sprintf("%s, on %s (%s)", outcome.List(me), platform.Hostname(), platform.Current().Name()), err) {
		return
	}
	for _, name := range me {
		agent, listed := s.project.Agent(name)
		switch {
		case !listed:
			s.result.Findings = append(s.result.Findings, Finding{"roster", Warning, name + " is not in the roster", "add an [[agent]] to " + config.ProjectFile + ", or run runner init"})
		case agent.OS != "" && agent.OS != platform.Current():
			s.examine("roster", "", fault.Block("platform", fmt.Sprintf("the roster has %s on %s, and this host runs %s", name, agent.OS.Name(), platform.Current().Name()),
				"run as another agent with --as, or mend os in "+config.ProjectFile))
		default:
			s.examine("roster", name+" is listed, and the system agrees", nil)
		}
	}
}

func (s *session) examineHistory() {
	if s.project.History == "" {
		s.result.Findings = append(s.result.Findings, Finding{"history", Warning, "not set, so a relay stops when several entries are due", "runner init"})
		return
	}
	_, err := s.historyCommit()
	s.examine("history", s.project.History, err)
}

func (s *session) examineGit(ctx context.Context) {
	version, err := s.checkout.Git.Run(ctx, "version")
	var major, minor int
	if _, scanErr := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err == nil && scanErr == nil && major == 2 && minor < 38 {
		err = fault.Block("git", version+" is too old", "install git 2.38 or later")
	}
	s.examine("git", strings.TrimPrefix(version, "git "), err)
}

// examineExtras checks what the host's config has switched on.
func (s *session) examineExtras(ctx context.Context) {
	if (s.host.AllowedSigners != "" || s.checkout.Config.Bool("commit.gpgsign")) && s.head != "" {
		parent := s.head
		if len(s.trusted) > 0 {
			parent = s.trusted[0]
		}
		commit, err := s.checkout.Commit(ctx, parent, "a trial of signing\n", checkout.Content{Path: s.project.HandoffFile})
		if err == nil {
			err = s.checkOwnSignature(ctx, commit)
		}
		s.examine("signing", "this host can sign its commits", err)
	}
	if s.host.Forge.URL != "" {
		if _, err := s.forgeClient(); err != nil {
			s.result.Findings = append(s.result.Findings, Finding{"forge", Warning, err.Error(), "mend [forge] in " + s.host.Path})
		}
	}
}
