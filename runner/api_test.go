package runner_test

import (
	"context"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"agent-runner/platform"
	"agent-runner/runner"
	"agent-runner/steps"
	"agent-runner/steps/shell"
)

// This file pins the API of the release 62af001. Names may be added to the API, but no line here may change.

type progress interface {
	io.Writer
	Begin(string)
	Say(string)
}

// Programs both implement and call Progress, so it may neither grow nor shrink.
var (
	_ runner.Progress = progress(nil)
	_ progress        = runner.Progress(nil)
)

// The exported names of runner.
var (
	_ func(time.Time) string                       = runner.Age
	_ func(context.Context, runner.Options) string = runner.Root
	_ runner.Artifact
	_ runner.Baseline
	_ runner.Commit
	_ *string             = &new(runner.Entry).ID
	_ *runner.State       = &new(runner.Entry).State
	_ *string             = &new(runner.Entry).Agent
	_ *string             = &new(runner.Entry).Reason
	_ *string             = &new(runner.Entry).Hint
	_ *int                = &new(runner.Entry).Line
	_ *string             = &new(runner.Entry).From
	_ *string             = &new(runner.Entry).Focus
	_ *string             = &new(runner.Entry).Context
	_ *[]string           = &new(runner.Entry).ContextFiles
	_ **runner.Baseline   = &new(runner.Entry).Baseline
	_ *[]runner.Stage     = &new(runner.Entry).Gate
	_ *bool               = &new(runner.Entry).GateAfter
	_ *bool               = &new(runner.Entry).GateSkipped
	_ *[]runner.Step      = &new(runner.Entry).Steps
	_ *[]runner.Artifact  = &new(runner.Entry).Artifacts
	_ *[]runner.Note      = &new(runner.Entry).Notes
	_ *[]runner.Recipient = &new(runner.Entry).Recipients
	_ *runner.Section     = &new(runner.Entry).Section
	_ *time.Time          = &new(runner.Entry).Since
	_ *string             = &new(runner.Finding).Subject
	_ *runner.Severity    = &new(runner.Finding).Severity
	_ *string             = &new(runner.Finding).Reason
	_ *string             = &new(runner.Finding).Hint
	_ runner.Hash
	_ = string(runner.Landing(""))
	_ runner.NewStep
	_ runner.Note
	_ *string                                                                           = &new(runner.Options).Dir
	_ *string                                                                           = &new(runner.Options).As
	_ *[]string                                                                         = &new(runner.Options).Env
	_ *bool                                                                             = &new(runner.Options).DryRun
	_ **time.Duration                                                                   = &new(runner.Options).RetryFor
	_ *runner.Progress                                                                  = &new(runner.Options).Progress
	_ *string                                                                           = &new(runner.Recipient).Name
	_ *string                                                                           = &new(runner.Recipient).Host
	_ *platform.OS                                                                      = &new(runner.Recipient).OS
	_ *runner.State                                                                     = &new(runner.Recipient).State
	_ *time.Time                                                                        = &new(runner.Recipient).At
	_ **runner.Baseline                                                                 = &new(runner.Recipient).Baseline
	_ *string                                                                           = &new(runner.Recipient).Outcome
	_ *runner.RunOptions                                                                = &new(runner.RelayOptions).RunOptions
	_ *string                                                                           = &new(runner.RelayOptions).Entry
	_ *platform.OS                                                                      = &new(runner.RelayOptions).Platform
	_ *bool                                                                             = &new(runner.RelayOptions).Unattended
	_ *string                                                                           = &new(runner.Request).To
	_ *string                                                                           = &new(runner.Request).Title
	_ *string                                                                           = &new(runner.Request).Focus
	_ *string                                                                           = &new(runner.Request).Context
	_ *[]runner.NewStep                                                                 = &new(runner.Request).Steps
	_ *[]string                                                                         = &new(runner.Request).Files
	_ *[]string                                                                         = &new(runner.Request).Artifacts
	_ *time.Duration                                                                    = &new(runner.Request).Timeout
	_ *bool                                                                             = &new(runner.Request).GateAfter
	_ *bool                                                                             = &new(runner.Request).ISO
	_ *[]byte                                                                           = &new(runner.Request).Draft
	_ *bool                                                                             = &new(runner.Request).Rebase
	_ *bool                                                                             = &new(runner.Request).FreshGate
	_ *int                                                                              = &new(runner.Result).Version
	_ *runner.Verdict                                                                   = &new(runner.Result).Verdict
	_ *string                                                                           = &new(runner.Result).Reason
	_ *string                                                                           = &new(runner.Result).Hint
	_                                                                                   = string(new(runner.Result).Cause)
	_ *[]runner.Entry                                                                   = &new(runner.Result).Entries
	_ *[]string                                                                         = &new(runner.Result).Warnings
	_ *bool                                                                             = &new(runner.Result).DryRun
	_ *bool                                                                             = &new(runner.Result).Repeated
	_ *[]string                                                                         = &new(runner.Result).Agents
	_ **runner.Baseline                                                                 = &new(runner.Result).Baseline
	_ *[]runner.Stage                                                                   = &new(runner.Result).Gate
	_ *[]runner.Commit                                                                  = &new(runner.Result).Pull
	_ *[]runner.Commit                                                                  = &new(runner.Result).Push
	_ *runner.Landing                                                                   = &new(runner.Result).Landing
	_ *runner.Hash                                                                      = &new(runner.Result).Commit
	_ *string                                                                           = &new(runner.Result).Text
	_ *[]runner.Finding                                                                 = &new(runner.Result).Findings
	_ *[]runner.Recipient                                                               = &new(runner.Result).Baselines
	_ *bool                                                                             = &new(runner.Result).Offline
	_ *time.Time                                                                        = &new(runner.Result).Seen
	_ func(context.Context, runner.Options, time.Duration) runner.Result                = runner.Archive
	_ func(context.Context, runner.Options, string, string, string) runner.Result       = runner.Close
	_ func(context.Context, runner.Options) runner.Result                               = runner.Doctor
	_ func(string, string) runner.Result                                                = runner.Failure
	_ func(context.Context, runner.Options, bool) runner.Result                         = runner.Gate
	_ func(context.Context, runner.Options, runner.Request) runner.Result               = runner.Handoff
	_ func(context.Context, runner.Options, bool) runner.Result                         = runner.Init
	_ func(context.Context, runner.Options, string) runner.Result                       = runner.Lint
	_ func(context.Context, runner.Options, string, bool, io.Writer) runner.Result      = runner.Logs
	_ func(runner.Verdict, string, string) runner.Result                                = runner.NewResult
	_ func(context.Context, runner.Options, bool) runner.Result                         = runner.Push
	_ func(context.Context, runner.Options, runner.RelayOptions) runner.Result          = runner.Relay
	_ func(context.Context, runner.Options, string, runner.ResumeOptions) runner.Result = runner.Resume
	_ func(context.Context, runner.Options, string, runner.RetryOptions) runner.Result  = runner.Retry
	_ func(context.Context, runner.Options) runner.Result                               = runner.Status
	_ func(context.Context, runner.Options, string) runner.Result                       = runner.Trust
	_ func(context.Context, runner.Options, string, time.Duration) runner.Result        = runner.Wait
	_ interface{ Find(runner.Finding) }                                                 = new(runner.Result)
	_ interface {
		Raise(runner.Verdict, string, string) bool
	} = new(runner.Result)
	_ *runner.RunOptions  = &new(runner.ResumeOptions).RunOptions
	_ *string             = &new(runner.ResumeOptions).Note
	_ *bool               = &new(runner.ResumeOptions).Fail
	_ *bool               = &new(runner.ResumeOptions).Rebase
	_ *bool               = &new(runner.ResumeOptions).WithoutSideBranch
	_ *string             = &new(runner.RetryOptions).To
	_ *string             = &new(runner.RetryOptions).Instead
	_ *bool               = &new(runner.RetryOptions).Force
	_ *time.Duration      = &new(runner.RunOptions).StepTimeout
	_ *bool               = &new(runner.RunOptions).SkipGate
	_ *bool               = &new(runner.RunOptions).FreshGate
	_ *func(string)       = &new(runner.RunOptions).Locked
	_ *func(runner.Entry) = &new(runner.RunOptions).Claimed
	_                     = string(runner.Section(""))
	_                     = string(runner.Severity(""))
	_ *string             = &new(runner.Stage).Name
	_                     = string(new(runner.Stage).State)
	_ *bool               = &new(runner.Stage).Reused
	_ *runner.Hash        = &new(runner.Stage).ReusedFrom
	_ *time.Time          = &new(runner.Stage).ReusedAt
	_ *string             = &new(runner.Stage).Command
	_ *float64            = &new(runner.Stage).Seconds
	_ *string             = &new(runner.Stage).Reason
	_ *[]string           = &new(runner.Stage).Details
	_ runner.State
	_ runner.Step
	_ = string(runner.Verdict(""))
)

// The exported names of steps.
var (
	_ *string                                = &new(steps.Agent).Name
	_ *string                                = &new(steps.Agent).Host
	_ *platform.OS                           = &new(steps.Agent).OS
	_ *string                                = &new(steps.Command).Script
	_ *steps.Expectation                     = &new(steps.Command).Expect
	_ *steps.GitAction                       = &new(steps.Command).Git
	_ *[]steps.Part                          = &new(steps.Command).Parts
	_ *[]steps.Elevator                      = &new(steps.Command).Elevators
	_ *string                                = &new(steps.Elevator).Tool
	_ *[]string                              = &new(steps.Elevator).Args
	_ *string                                = &new(steps.Expectation).Text
	_ *[]steps.Pattern                       = &new(steps.Expectation).Output
	_ *bool                                  = &new(steps.Expectation).Silent
	_ **int                                  = &new(steps.Expectation).Exit
	_ *bool                                  = &new(steps.Expectation).Fails
	_ **steps.TestCount                      = &new(steps.Expectation).Tests
	_ *bool                                  = &new(steps.Expectation).Prose
	_ interface{ Checkable() bool }          = steps.Expectation{}
	_                                        = string(steps.GitAction(""))
	_ *platform.OS                           = &new(steps.ISO).OS
	_ *[]string                              = &new(steps.ISO).Binaries
	_ *string                                = &new(steps.ISO).Preflight
	_                                        = string(steps.Kind(""))
	_ *string                                = &new(steps.Part).Script
	_ *bool                                  = &new(steps.Part).Builds
	_ *[]string                              = &new(steps.Part).BuildArgs
	_ *bool                                  = &new(steps.Part).Consumes
	_ *bool                                  = &new(steps.Part).Preflight
	_ *bool                                  = &new(steps.Part).Cleans
	_ *string                                = &new(steps.Pattern).Text
	_ *bool                                  = &new(steps.Pattern).Regexp
	_ *[]steps.Step                          = &new(steps.Plan).Steps
	_ *[]steps.Problem                       = &new(steps.Plan).Refusals
	_ *[]steps.Problem                       = &new(steps.Plan).Warnings
	_ func(string, steps.Setting) steps.Plan = steps.Read
	_ interface{ From(int) steps.Plan }      = steps.Plan{}
	_ *int                                   = &new(steps.Problem).Step
	_ *int                                   = &new(steps.Problem).Line
	_ *string                                = &new(steps.Problem).Reason
	_ *string                                = &new(steps.Problem).Hint
	_ *steps.Agent                           = &new(steps.Setting).Agent
	_ *[]steps.Agent                         = &new(steps.Setting).Recipients
	_ *[]steps.Agent                         = &new(steps.Setting).Roster
	_ *platform.Commands                     = &new(steps.Setting).Commands
	_ *steps.ISO                             = &new(steps.Setting).ISO
	_ *string                                = &new(steps.Setting).Remote
	_ *string                                = &new(steps.Setting).Branch
	_ *string                                = &new(steps.Setting).HandoffFile
	_ *int                                   = &new(steps.Step).Number
	_ *int                                   = &new(steps.Step).Line
	_ *string                                = &new(steps.Step).Text
	_ *steps.Kind                            = &new(steps.Step).Kind
	_ *string                                = &new(steps.Step).Reason
	_ *[]steps.Command                       = &new(steps.Step).Commands
	_ *[]string                              = &new(steps.Step).Binaries
	_ *int                                   = &new(steps.Step).Count
	_ *int                                   = &new(steps.TestCount).Passed
	_ *bool                                  = &new(steps.TestCount).AtLeast
)

// The exported names of steps/shell.
var (
	_ func(string, []string) (string, error)                = shell.LookPath
	_ func([]string) []string                               = shell.Path
	_ *string                                               = &new(shell.Config).Shell
	_ *string                                               = &new(shell.Config).Root
	_ *string                                               = &new(shell.Config).StateDir
	_ *[]string                                             = &new(shell.Config).Env
	_ *string                                               = &new(shell.Config).PreflightDir
	_ *int                                                  = &new(shell.Exit).Code
	_ *string                                               = &new(shell.Exit).Signal
	_ *bool                                                 = &new(shell.Exit).Stopped
	_ *[]shell.Process                                      = &new(shell.Exit).Survivors
	_ func(context.Context, shell.Spec) (shell.Exit, error) = shell.Exec
	_ *func(shell.Process) error                            = &new(shell.Hooks).Started
	_ *func(steps.Part) error                               = &new(shell.Hooks).Passed
	_ *int                                                  = &new(shell.Process).PID
	_ *string                                               = &new(shell.Process).Name
	_ *uint64                                               = &new(shell.Process).Start
	_ *string                                               = &new(shell.Process).Boot
	_ *string                                               = &new(shell.Process).Marker
	_ interface{ Alive() bool }                             = shell.Process{}
	_ interface{ Stop() []shell.Process }                   = shell.Process{}
	_ interface{ String() string }                          = shell.Process{}
	_ *bool                                                 = &new(shell.Result).Passed
	_ *string                                               = &new(shell.Result).Reason
	_ *string                                               = &new(shell.Result).Wanted
	_ *bool                                                 = &new(shell.Result).Checked
	_ *shell.Exit                                           = &new(shell.Result).Exit
	_ shell.Session
	_ func(shell.Config) (*shell.Session, error) = shell.Open
	_ interface{ Assigned() []string }           = new(shell.Session)
	_ interface{ Dir() string }                  = new(shell.Session)
	_ interface{ Environ() []string }            = new(shell.Session)
	_ interface {
		Run(context.Context, steps.Command, io.Writer, shell.Hooks) (shell.Result, error)
	} = new(shell.Session)
	_ *[]string                  = &new(shell.Spec).Argv
	_ *string                    = &new(shell.Spec).Dir
	_ *[]string                  = &new(shell.Spec).Env
	_ *io.Writer                 = &new(shell.Spec).Output
	_ *func(shell.Process) error = &new(shell.Spec).Started
)

// The exported names of platform.
var (
	_ func() string                       = platform.BootID
	_ func() string                       = platform.Hostname
	_ func(int) []byte                    = platform.StartEnviron
	_                                     = map[string]platform.OS(platform.Commands(nil))
	_ func() platform.Commands            = platform.DefaultCommands
	_ *string                             = &new(platform.Host).Name
	_ *platform.OS                        = &new(platform.Host).OS
	_ *string                             = &new(platform.Host).Release
	_ *string                             = &new(platform.Host).Arch
	_ func(context.Context) platform.Host = platform.Describe
	_                                     = string(platform.OS(""))
	_ func() platform.OS                  = platform.Current
	_ func(string) (platform.OS, bool)    = platform.ParseOS
	_ interface{ Name() string }          = platform.OS("")
	_ *int                                = &new(platform.Process).PID
	_ *int                                = &new(platform.Process).Parent
	_ *int                                = &new(platform.Process).Session
	_ *uint64                             = &new(platform.Process).Start
	_ *string                             = &new(platform.Process).Name
	_ *bool                               = &new(platform.Process).Zombie
	_ func(int) (platform.Process, error) = platform.FindProcess
	_ func() ([]platform.Process, error)  = platform.Processes
)

// The fields of runner.Step, which is an alias.
var (
	_ *int      = &new(runner.Step).Number
	_ *string   = &new(runner.Step).Script
	_           = string(new(runner.Step).State)
	_ *bool     = &new(runner.Step).Checked
	_ *string   = &new(runner.Step).Text
	_ *string   = &new(runner.Step).Expected
	_ *bool     = &new(runner.Step).Unchecked
	_ *string   = &new(runner.Step).Reason
	_ *bool     = &new(runner.Step).Earlier
	_ *bool     = &new(runner.Step).Interrupted
	_ *float64  = &new(runner.Step).Seconds
	_ *[]string = &new(runner.Step).Output
)

// The fields of runner.Artifact, which is an alias.
var (
	_ *string = &new(runner.Artifact).Path
	_ *int64  = &new(runner.Artifact).Bytes
	_ *string = &new(runner.Artifact).SHA256
)

// The fields of runner.Note, which is an alias.
var (
	_ *string = &new(runner.Note).Label
	_ *string = &new(runner.Note).Text
)

// The fields of runner.Baseline, which is an alias.
var (
	_ *runner.Hash = &new(runner.Baseline).Commit
	_ **int        = &new(runner.Baseline).Tests
	_ **int        = &new(runner.Baseline).Crates
)

// The fields of runner.Commit, which is an alias.
var (
	_ *runner.Hash = &new(runner.Commit).Commit
	_ *string      = &new(runner.Commit).Subject
)

func TestConstantsKeepTheirValues(t *testing.T) {
	is(t, steps.MaxSteps, 500)
	is[runner.Landing](t, runner.Landed, "landed")
	is[runner.Landing](t, runner.NotLanded, "not-landed")
	is[runner.Landing](t, runner.Unknown, "unknown")
	is[runner.Section](t, runner.ForMe, "due")
	is[runner.Section](t, runner.Judgement, "judgement")
	is[runner.Section](t, runner.Sent, "sent")
	is[runner.Section](t, runner.CameBack, "came-back")
	is[runner.Section](t, runner.Elsewhere, "elsewhere")
	is[runner.Severity](t, runner.Fine, "ok")
	is[runner.Severity](t, runner.Warning, "warning")
	is[runner.Severity](t, runner.Problem, "problem")
	is[runner.Verdict](t, runner.Idle, "idle")
	is[runner.Verdict](t, runner.Planned, "planned")
	is[runner.Verdict](t, runner.Passed, "passed")
	is[runner.Verdict](t, runner.NeedsAgent, "needs-agent")
	is[runner.Verdict](t, runner.Refused, "refused")
	is[runner.Verdict](t, runner.Failed, "failed")
	is[runner.Verdict](t, runner.Interrupted, "interrupted")
	is[runner.Verdict](t, runner.Busy, "busy")
	is[runner.Verdict](t, runner.Blocked, "blocked")
	is[runner.Verdict](t, runner.Undelivered, "undelivered")
	is[runner.Verdict](t, runner.Error, "error")
	is[steps.GitAction](t, steps.GitPull, "pull")
	is[steps.GitAction](t, steps.GitPush, "push")
	is[steps.Kind](t, steps.Run, "run")
	is[steps.Kind](t, steps.Verify, "verify")
	is[steps.Kind](t, steps.Manual, "manual")
	is[steps.Kind](t, steps.Covered, "covered")
	is[steps.Kind](t, steps.Skipped, "skipped")
	is[platform.OS](t, platform.Linux, "linux")
	is[platform.OS](t, platform.FreeBSD, "freebsd")
	is[platform.OS](t, platform.MacOS, "darwin")
	is[platform.OS](t, platform.OpenBSD, "openbsd")
	is[platform.OS](t, platform.NetBSD, "netbsd")
	is[platform.OS](t, platform.Windows, "windows")
}

func is[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFieldsKeepTheirJSONNames(t *testing.T) {
	named[runner.Entry](t, `ID:id State:state Agent:agent Reason:reason Hint:hint Line:line From:from Focus:focus
		Context:context ContextFiles:context_files Baseline:baseline Gate:gate GateAfter:gate_after
		GateSkipped:gate_skipped Steps:steps Artifacts:artifacts Notes:notes Recipients:recipients
		Section:section Since:since`)
	named[runner.Finding](t, `Subject:subject Severity:severity Reason:reason Hint:hint`)
	named[runner.Recipient](t, `Name:name Host:host OS:os State:state At:at Baseline:baseline Outcome:outcome`)
	named[runner.Result](t, `Version:version Verdict:result Reason:reason Hint:hint Cause:cause Entries:entries
		Warnings:warnings DryRun:dry_run Repeated:repeated Agents:agents Baseline:baseline Gate:gate
		Pull:pull Push:push Landing:landing Commit:commit Text:text Findings:findings
		Baselines:baselines Offline:offline Seen:seen`)
	named[runner.Stage](t, `Name:name State:state Reused:reused ReusedFrom:reused_from ReusedAt:reused_at Command:command
		Seconds:seconds Reason:reason Details:details`)
	named[shell.Process](t, `PID:pid Name:name Start:start Boot:boot Marker:marker`)
	named[runner.Step](t, `Number:number Script:script State:state Checked:checked Text:text Expected:expected
		Unchecked:unchecked Reason:reason Earlier:earlier Interrupted:interrupted Seconds:seconds
		Output:output`)
	named[runner.Artifact](t, `Path:path Bytes:bytes SHA256:sha256`)
	named[runner.Note](t, `Label:label Text:text`)
	named[runner.Baseline](t, `Commit:commit Tests:tests Crates:crates`)
	named[runner.Commit](t, `Commit:commit Subject:subject`)
}

// named checks pairs of the form Field:json_name.
func named[T any](t *testing.T, pairs string) {
	t.Helper()
	for pair := range strings.FieldsSeq(pairs) {
		name, want, _ := strings.Cut(pair, ":")
		field, _ := reflect.TypeFor[T]().FieldByName(name)
		got, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		is(t, got, want)
	}
}
