package runner

import (
	"context"
	"fmt"
	"os"
	"slices"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/journal"
)

// trustRecord lists the commits up to which history is accepted, the latest first.
type trustRecord struct {
	Commits []git.Hash `json:"commits"`
}

// trustSlot is shared by a repository's worktrees, so that a new one does not start by trusting its own HEAD.
func (s *session) trustSlot() journal.Slot[trustRecord] {
	return journal.NewSlot[trustRecord](journal.In(s.checkout.CommonDir), "trusted.json")
}

func (s *session) loadTrust() error {
	if s.host.AllowedSigners == "" {
		return nil
	}
	s.checkout.AlwaysSign = true
	if _, err := os.ReadFile(s.host.AllowedSigners); err != nil {
		return fault.Block("untrusted", "cannot read allowed_signers: "+err.Error(), "list each signer there, as in: codex@osa ssh-ed25519 AAAA…")
	}
	record, err := s.trustSlot().Load()
	if s.trusted = record.Commits; err != nil || len(s.trusted) > 0 || s.head == "" {
		return err
	}
	s.result.warn(fmt.Sprintf("allowed_signers is new here, so history up to this checkout's HEAD, %s, is trusted as it stands", s.head.Short()))
	return s.setTrusted(s.head)
}

func (s *session) setTrusted(commits ...git.Hash) error {
	if s.trusted = commits; s.DryRun {
		return nil
	}
	return s.trustSlot().Save(trustRecord{commits})
}

// unsigned returns the first commit that lacks a listed signature, or nil, also when no signatures are asked for.
func (s *session) unsigned(ctx context.Context, tip git.Hash) (*Commit, error) {
	if s.host.AllowedSigners == "" || slices.Contains(s.trusted, tip) {
		return nil, nil
	}
	return s.checkout.Unsigned(ctx, s.host.AllowedSigners, tip, s.trusted)
}

// verify checks the signatures up to a commit from the remote, and trusts it from then on.
func (s *session) verify(ctx context.Context, tip git.Hash) error {
	if s.host.AllowedSigners == "" || slices.Contains(s.trusted, tip) {
		return nil
	}
	bad, err := s.unsigned(ctx, tip)
	if err != nil {
		return err
	}
	if bad != nil {
		return fault.Block("untrusted", fmt.Sprintf("commit %s (%s) has no signature by a key in %s", bad.Commit, bad.Subject, s.host.AllowedSigners),
			fmt.Sprintf("read it with git show %s; if it is sound: runner trust %[1]s", bad.Commit.Short()))
	}
	trusted := []git.Hash{tip}
	for _, commit := range s.trusted {
		if behind, err := s.contains(ctx, tip, commit); err != nil {
			return err
		} else if !behind {
			trusted = append(trusted, commit)
		}
	}
	return s.setTrusted(trusted...)
}

// checkOwnSignature keeps this host from pushing a commit that would block every other.
func (s *session) checkOwnSignature(ctx context.Context, commit git.Hash) error {
	bad, err := s.unsigned(ctx, commit)
	if bad != nil {
		return fault.Block("signing", fmt.Sprintf("this host's commit %q has no signature by a key in %s", bad.Subject, s.host.AllowedSigners),
			"git config gpg.format ssh && git config user.signingkey PATH_OF_KEY && git config commit.gpgsign true, and list that key on every host; "+
				"commits that are made already need git rebase --gpg-sign --force-rebase "+quote(s.upstream()))
	}
	return err
}

// Trust accepts history up to a commit on this host, whether or not it is signed.
func Trust(ctx context.Context, options Options, revision string) Result {
	return within(ctx, options, func(s *session) error {
		commit, err := s.findCommit(ctx, revision)
		if err != nil {
			return err
		}
		if s.result.Commit = commit; s.host.AllowedSigners == "" {
			return fault.Reject("allowed_signers is not set, so this host trusts every commit", "set it in "+s.host.Path)
		}
		s.done("history up to "+commit.Short()+" is trusted on this host", "would trust history up to "+commit.Short())
		return s.setTrusted(append([]git.Hash{commit}, s.trusted...)...)
	})
}

// findCommit resolves a revision, and fetches if this checkout has not seen it yet.
func (s *session) findCommit(ctx context.Context, revision string) (git.Hash, error) {
	commit, err := s.checkout.Resolve(revision)
	if commit != "" || err != nil {
		return commit, err
	}
	if err := s.connect(); err != nil {
		return "", err
	}
	if _, err := s.remote.Fetch(ctx, s.project.Branch, s.head); err != nil {
		return "", err
	}
	if commit, err = s.checkout.Resolve(revision); commit == "" && err == nil {
		err = fault.Reject(fmt.Sprintf("there is no commit %q here or on %s", revision, s.upstream()), "give the hash that the blocked run named")
	}
	return commit, err
}
