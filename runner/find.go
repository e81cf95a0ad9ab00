package runner

import (
	"context"
	"fmt"
	"slices"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
)

// findStanding finds an entry in the file or in the archive, where nothing is open.
func (s *session) findStanding(ctx context.Context, id string) (standing, error) {
	e, err := s.findAnywhere(id)
	if err != nil {
		return standing{}, err
	}
	if slices.Contains(s.view.file.Entries, e) {
		return s.standingOf(ctx, e)
	}
	hops := e.Hops()
	for i := range hops {
		if hops[i].State.Open() {
			hops[i].State = handoff.Closed
		}
	}
	return standing{e, hops}, nil
}

func (s *session) findAnywhere(id string) (*handoff.Entry, error) {
	e, err := s.view.file.Find(id)
	if len(s.view.file.Matching(id)) > 0 {
		return e, err
	}
	if archive, archiveErr := s.readFile(s.tip, s.project.ArchiveFile); archiveErr == nil && len(archive.Matching(id)) > 0 {
		return archive.Find(id)
	}
	return nil, err
}

// findCurrent finds an entry that can still be acted on, which an archived one cannot.
func (s *session) findCurrent(id string) (*handoff.Entry, error) {
	e, err := s.findAnywhere(id)
	if err == nil && !slices.Contains(s.view.file.Entries, e) {
		return nil, fault.Reject(fmt.Sprintf("%q has been moved to %s", e.ID, s.project.ArchiveFile), "send it anew with runner handoff")
	}
	return e, err
}
