package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"agent-runner/platform"
	"agent-runner/runner/internal/forge"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/outcome"
)

// notifier tells the forge and the webhook. Whatever goes wrong here is a warning, and never changes a result.
type notifier struct {
	*session
	statuses, webhook *forge.Client
	// posting carries the end of the pending status, which is sent while the gate runs.
	posting chan error
}

func (s *session) forgeToken() (string, error) {
	if s.host.Forge.TokenFile == "" {
		return "", nil
	}
	token, err := os.ReadFile(s.host.Forge.TokenFile)
	return strings.TrimSpace(string(token)), err
}

func (s *session) forgeClient() (*forge.Client, error) {
	token, err := s.forgeToken()
	if err == nil {
		err = s.connect()
	}
	if err != nil {
		return nil, err
	}
	return forge.New(forge.Config{URL: s.host.Forge.URL, Repo: s.host.Forge.Repo, Token: token, RemoteURL: s.remote.URL()})
}

func (s *session) notify() *notifier {
	if s.notifier != nil {
		return s.notifier
	}
	n := &notifier{session: s}
	var err error
	if s.host.Forge.URL != "" {
		n.statuses, err = s.forgeClient()
		n.check("forge", err)
	}
	if s.host.Webhook != "" {
		n.webhook, err = forge.New(forge.Config{Webhook: s.host.Webhook})
		n.check("webhook", err)
	}
	s.notifier = n
	return n
}

func (n *notifier) check(what string, err error) bool {
	if err != nil {
		n.result.warn(what + ": " + n.redact(strings.TrimPrefix(err.Error(), what+": ")))
	}
	return err == nil
}

// forgeHas asks the forge about a push that SSH could not confirm.
func (s *session) forgeHas(ctx context.Context, branch string, commit git.Hash) bool {
	n := s.notify()
	if n.statuses == nil {
		return false
	}
	landed, err := n.statuses.Contains(ctx, branch, commit)
	return n.check("forge", err) && landed
}

func (n *notifier) status(record *journal.Record, commit git.Hash, state forge.State, description string) forge.Status {
	by := record.Report.By
	return forge.Status{Commit: commit, Context: fmt.Sprintf("agent-runner/%s/%s", by.Name, by.OS), State: state, Description: n.redact(description)}
}

func (n *notifier) pending(ctx context.Context, record *journal.Record) {
	if n.statuses == nil || record.GateAfter { // its baseline may be a commit that is yet to be made
		return
	}
	status := n.status(record, record.Base, forge.Pending, record.Entry)
	n.posting = make(chan error, 1)
	go func(done chan<- error) { done <- n.statuses.PostStatus(context.WithoutCancel(ctx), status) }(n.posting)
}

func (n *notifier) final(ctx context.Context, record *journal.Record) {
	if n.statuses == nil {
		return
	}
	if n.posting != nil {
		n.check("forge", <-n.posting)
		n.posting = nil
	}
	report := record.Report
	state := map[handoff.State]forge.State{handoff.Passed: forge.Success, handoff.NeedsAgent: forge.Pending}[report.State]
	description := string(report.State) + ": " + cmp.Or(report.Reason, record.Entry)
	if slices.ContainsFunc(report.Gates, func(g outcome.Gate) bool { return g.Skipped }) {
		description = "gate skipped; " + description
	}
	commit := record.Base
	if report.Baseline != nil {
		commit = report.Baseline.Commit
	}
	n.check("forge", n.statuses.PostStatus(ctx, n.status(record, commit, cmp.Or(state, forge.Failure), description)))
}

// post sends a result to the webhook, and reports whether it arrived.
func (n *notifier) post(ctx context.Context, result Result) bool {
	if n.webhook == nil {
		return false
	}
	result.Version, result.Entries, result.Warnings = resultVersion, slices.Clone(result.Entries), nil
	result.redact(n.redact)
	body, err := json.Marshal(struct {
		Result
		Host string `json:"host"`
	}{result, platform.Hostname()})
	return n.check("webhook", err) && n.check("webhook", n.webhook.Notify(ctx, body))
}
