package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/logs"
	"agent-runner/runner/internal/outcome"
)

const followPoll = 200 * time.Millisecond

// Logs writes the full output of this checkout's runs of an entry, oldest first, or of the last gate for the id "gate".
// With follow, it goes on until the run in progress has ended.
func Logs(ctx context.Context, options Options, id string, follow bool, out io.Writer) Result {
	return within(ctx, options, func(s *session) error {
		found, err := s.findLogs(id)
		for follow && err != nil && s.store.Held() && sleep(ctx, followPoll) == nil { // a detached run may not have claimed yet
			found, err = s.findLogs(id)
		}
		if err != nil {
			return err
		}
		for _, log := range found {
			if err := s.copyLog(ctx, log, follow, out); err != nil {
				return err
			}
		}
		s.result.Raise(Passed, found[len(found)-1].Path, "")
		return nil
	})
}

func (s *session) findLogs(id string) ([]logs.Info, error) {
	matches, entries := map[string][]logs.Info{}, []string{}
	for _, log := range slices.Backward(logs.List(s.logDir())) {
		if entry := log.Entry(); handoff.Mentions(entry, id) && (log.Run != gateLog || id == gateLog) {
			if matches[entry] == nil {
				entries = append(entries, entry)
			}
			matches[entry] = append(matches[entry], log)
		}
	}
	switch {
	case matches[id] != nil:
		return matches[id], nil
	case len(entries) == 1:
		return matches[entries[0]], nil
	case len(entries) > 1:
		return nil, fault.Reject(fmt.Sprintf("%q matches several entries: %s", id, outcome.List(entries)), "give more of the heading")
	}
	return nil, fault.Reject(fmt.Sprintf("this checkout has no log of an entry that matches %q", id), "a log stays in the checkout that ran the entry, for up to 30 days")
}

func (s *session) copyLog(ctx context.Context, log logs.Info, follow bool, out io.Writer) error {
	file, err := os.Open(log.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	for {
		records, _ := s.store.Records()
		live := follow && s.store.Held() && slices.ContainsFunc(records, func(r *journal.Record) bool { return r.ID() == log.Run })
		if _, err := io.Copy(out, file); err != nil || !live || sleep(ctx, followPoll) != nil {
			return err
		}
	}
}
