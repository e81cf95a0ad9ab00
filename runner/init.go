package runner

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"agent-runner/runner/internal/config"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/outcome"
	"agent-runner/steps"
)

const agentsParagraph = `## Handoffs

Agents here pass work through ` + "`%[1]s`" + `, and ` + "`runner`" + ` does the relay. Start with
` + "`runner status`" + `, and run ` + "`runner relay`" + ` for what is due. Send work with ` + "`runner handoff`" + `, and
push your commits with ` + "`runner push`" + `. When a step needs your judgement, do it, commit, and run
` + "`runner resume ID --note TEXT`" + `. Never write an outcome or count tests by hand.
`

// Init writes the project's settings into the working tree: the current commit as history, and a roster drafted
// from the file's entries. It lists the entries that this closes. A history that is set stays, unless force.
func Init(ctx context.Context, options Options, force bool) Result {
	return within(ctx, options, func(s *session) error {
		before, err := s.localProjectText()
		if err != nil {
			return err
		}
		if s.project, err = config.ParseProject(before); err != nil {
			return err
		}
		file, err := s.readFile(s.head, s.project.HandoffFile)
		if err != nil {
			return err
		}
		text, err := s.draftProject(ctx, before, file, force)
		if err != nil {
			return err
		}
		s.result.Text = fmt.Sprintf(agentsParagraph, s.project.HandoffFile)
		if bytes.Equal(text, before) {
			s.result.Raise(Idle, config.ProjectFile+" is set up already", "runner init --force moves history to the current commit")
			return nil
		}
		closed := outcome.Count(len(s.result.Entries), "open entry")
		if s.DryRun {
			s.result.Raise(Planned, fmt.Sprintf("would write %s, and close %s as history", config.ProjectFile, closed), "")
			return nil
		}
		s.result.Raise(Passed, fmt.Sprintf("wrote %s, and closed %s as history", config.ProjectFile, closed),
			fmt.Sprintf("git add %s && git commit -m 'Set up runner' %[1]s && runner push", config.ProjectFile))
		return renameio.WriteFile(filepath.Join(s.checkout.Root, config.ProjectFile), text, 0o644, renameio.WithExistingPermissions())
	})
}

func (s *session) draftProject(ctx context.Context, text []byte, file *handoff.File, force bool) ([]byte, error) {
	if s.project.History == "" || force {
		history, err := s.sharedHead(ctx)
		if err != nil {
			return nil, err
		}
		if text, s.result.Commit = config.Set(text, "history", string(history)), history; history != s.head {
			if file, err = s.readFile(history, file.Name); err != nil {
				return nil, err
			}
		}
		for _, e := range file.Entries {
			if hops := e.Hops(); slices.ContainsFunc(hops, historyCloses) {
				entry := describe(e, hops)
				entry.State = handoff.Closed
				s.result.Entries = append(s.result.Entries, entry)
			}
		}
	}
	if tracking, _ := s.checkout.Resolve(s.trackingRef(s.project.Branch)); tracking == "" && s.project.Branch == "main" {
		if branch := s.checkout.Branch(ctx); branch != "" && branch != s.project.Branch {
			text = config.Set(text, "branch", branch)
		}
	}
	newcomers := slices.DeleteFunc(s.roster(file), func(a steps.Agent) bool { _, listed := s.project.Agent(a.Name); return listed })
	text = config.AddAgents(text, newcomers)
	if _, err := config.ParseProject(text); err != nil {
		return nil, fault.Reject("cannot add to "+config.ProjectFile+" as it is laid out: "+err.Error(), "add history and the [[agent]] tables by hand")
	}
	return text, nil
}

// sharedHead returns HEAD, or the last commit before it that the remote has: unpushed commits get new names when they are rebased.
func (s *session) sharedHead(ctx context.Context) (Hash, error) {
	if s.head == "" {
		return "", fault.Reject("this repository has no commit yet", "make the first commit, then run runner init")
	}
	fork, err := s.lastShared(ctx)
	if fork == "" || fork == s.head || err != nil {
		return s.head, err
	}
	s.result.warn("history is " + fork.Short() + ", the last commit that was pushed; entries in your unpushed commits stay open")
	return fork, nil
}
