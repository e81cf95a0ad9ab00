package transcripts

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

var prompt = regexp.MustCompile(`^([a-z]+)\$ (.+)`)

// run returns a command's standard error, each line after "! ", then its standard output, then its exit code unless 0.
func run(ts *testscript.TestScript, host, command string) string {
	ts.Setenv("HOME", ts.MkAbs(host))
	err := ts.Exec("sh", "-c", `cd "$HOME/project" || exit; `+command)
	var output strings.Builder
	for line := range strings.Lines(ts.ReadFile("stderr")) {
		output.WriteString("! " + line)
	}
	output.WriteString(ts.ReadFile("stdout"))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		fmt.Fprintf(&output, "[exit %d]\n", exit.ExitCode())
	} else {
		ts.Check(err)
	}
	work, err := filepath.EvalSymlinks(ts.Getenv("WORK"))
	ts.Check(err)
	return normalise(strings.ReplaceAll(output.String(), work, "/WORK"))
}
