package job

import (
	"context"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/protocol"
)

// Recover settles every run that the journal holds. It runs no step. fetch finds the remote's tip, and is called
// once the processes of those runs have ended, so that they end also when the link is down.
func (w *Worker) Recover(ctx context.Context, fetch func(context.Context) error) error {
	records, err := w.Journal.Records()
	if err != nil {
		return err
	}
	var jobs []*Job
	for _, run := range records {
		if run.Phase != protocol.PhaseClaiming {
			j := w.newJob(*run, protocol.Turn{})
			defer j.hands.Close()
			j.hands.Reap()
			jobs = append(jobs, j)
		}
	}
	err = fetch(ctx)
	if err == nil && len(records) > 0 {
		_, err = w.Board.Read(ctx)
	}
	for _, j := range jobs {
		if err != nil {
			return j.postpone(err)
		}
		j.drive(ctx, protocol.Found{})
		if j.run.Err != nil {
			return j.ending()
		}
	}
	if err != nil {
		return err
	}
	return w.forgetAbandoned(ctx, records)
}

// postpone leaves a run for a time when the remote can be reached.
func (j *Job) postpone(err error) error {
	j.run, _ = protocol.Next(j.run, protocol.Found{}, j.worker.Board.Writer().Now)
	if err := j.save(); err != nil {
		j.Warn(fault.Of(err).Reason)
	}
	j.run.Err = err
	return j.ending()
}

// forgetAbandoned drops the claims that did not land and no longer can. One that did land is taken up by the queue.
func (w *Worker) forgetAbandoned(ctx context.Context, records []*protocol.Run) error {
	for _, run := range records {
		snapshot := w.Board.Last()
		if !protocol.Abandoned(run, snapshot.Commit, snapshot.File) {
			continue
		}
		if e := snapshot.File.Get(run.Entry, run.Report.Run.Entry); e != nil {
			past, found, err := w.Board.Past(ctx, e, run.Recipient())
			if err != nil {
				return err
			}
			if found && past.Run.ID == run.ID() && past.State == handoff.Running && protocol.Lost(e, past) {
				continue // it landed and was wiped out, and will be put back
			}
		}
		if err := w.Journal.Forget(run); err != nil {
			return err
		}
	}
	return nil
}
