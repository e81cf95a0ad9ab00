package chaos

import (
	"encoding/json"
	"regexp"
	"syscall"
	"time"

	"agent-runner/runner"
)

// longestSilence outlasts the runner's own limit of 20 s.
const longestSilence = 25 * time.Second

// disturbServer gives runner serve one fault, and starts it anew if that ended it.
// Half of the time, the next fault waits until the servers have finished the job by themselves.
func (tr *trial) disturbServer(c *checkout, job string) {
	c.startServer()
	name, strike := tr.choose(c, c.server)
	time.Sleep(time.Duration(c.random.Float64() * float64(c.usual)))
	tr.count(name)
	over := make(chan struct{})
	time.AfterFunc(longestSilence, func() { close(over) })
	strike(over)
	switch name {
	case "SIGKILL", "SIGTERM":
		tr.hearServer(c)
		c.startServer()
	case "outage":
		time.Sleep(time.Duration(c.random.Float64() * float64(c.usual)))
		c.link.Up()
	}
	if job == "" || c.random.IntN(2) == 0 {
		return
	}
	ended := regexp.MustCompile(`- ` + job + `\n(?:[^#].*\n|\n)*?- \*\*Outcome\*\*: (passed|failed|interrupted|refused)`)
	tr.Until("the outcome of "+job, func() bool {
		time.Sleep(200 * time.Millisecond)
		// Once the faults are over, the twin that holds the claim may have been stopped for good.
		return ended.MatchString(tr.File()) || tr.started.Load() > int64(*relays) || tr.TB.Failed()
	})
}

func (c *checkout) startServer() {
	if c.server == nil {
		c.server = c.Start("serve", "--json", "--every", "200ms", "--retry-for", c.retryFor())
	}
}

func (tr *trial) stopServer(c *checkout) {
	if c.server != nil {
		tr.Must(c.server.Process.Signal(syscall.SIGTERM))
		tr.hearServer(c)
	}
}

// hearServer waits for a server that was told to end, and keeps all that it reported.
func (tr *trial) hearServer(c *checkout) {
	run := c.server
	c.server = nil
	if exit := run.Exit(); exit == 2 || exit == 5 {
		tr.TB.Errorf("exit %d:\n%s%s", exit, &run.Err, &run.Out)
	}
	for results := json.NewDecoder(&run.Out); results.More(); {
		var result runner.Result
		if err := results.Decode(&result); err != nil && run.Exit() < 0 {
			return // it was killed as it wrote
		} else if err != nil || result.Verdict == runner.Error {
			tr.TB.Errorf("serve said %+v (%v):\n%s", result, err, &run.Err)
			return
		}
		tr.believe(result)
	}
}
