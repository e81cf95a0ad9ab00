package shell

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"

	"agent-runner/steps"
)

var scriptCount = flag.Int("scripts", 150, "how many generated scripts TestShellsAgree runs")

// forms are the ways in which a generated statement holds others, each of which stands where an @ does.
var forms = []string{
	"@; @", "@\n@", "{ @; } && { @; }", "{ @; } || { @; }", "! { @; }", "( @ )", "{ @; } 2>&1",
	"if @; then @; else @; fi", "if ! { @; }; then @; fi", "for i in 1 2; do @; done", "case a in a) @;; esac",
	"while @; do @; break; done", "until @; do @; break; done", "for i in 1 2; do { @; } && continue; @; done",
	"for i in 1 2; do { @; break; } || { @; }; done", "{ @; }; echo status $?",
	"{ @; } | cat", "{ @; } | { cat; @; }", "{ @; } | grep -c a", "if { @; } | grep a; then @; fi", "! { @; } | grep a",
	"x=$( @ ); echo \"$x\"", "echo \"[$( @ )]\"", "[ -n \"$( @ )\" ]", "for i in $( @ ); do echo $i; done",
	"case $( @ ) in *a*) @;; esac", "cat <\"/dev/null$( { @; } >&2 )\"",
	"f#() { @; }; f#", "f#() { @; }; if f#; then @; fi", "f#() { { @; } || return 4; @; }; f# || { @; }",
	"( set +e; @ )", "( set -e; @ )",
}

var leaves = []string{
	"true", "false", "echo a", "echo b", "false; echo a", "(exit 3)", "false && true", "! true", "false | cat",
	"command -v no-such-command", "printf %s $'a\\tb\\n'", ". ./lib", "eval 'false; echo a'", "{ false; echo a; } & wait",
}

var (
	holes = regexp.MustCompile(`[@#]`)
	// bash 5.2 prints this when set -e ends an eval or a sourced file within a function.
	bashNoise = regexp.MustCompile(`/\S*: line \d+: pop_var_context: .*\n`)
)

// generate returns a script that is nested at most depth deep.
func generate(random *rand.Rand, depth int) string {
	if depth == 0 || random.IntN(5) == 0 {
		return leaves[random.IntN(len(leaves))]
	}
	return holes.ReplaceAllStringFunc(forms[random.IntN(len(forms))], func(hole string) string {
		if hole == "#" {
			// A name for each depth keeps a function from calling or replacing itself.
			return fmt.Sprint(depth)
		}
		return generate(random, depth-1)
	})
}

// bash is the measure: it suspends set -e by itself, where the runner does so for the others.
func TestShellsAgree(t *testing.T) {
	t.Parallel()
	type outcome struct {
		Code   int
		Output string
	}
	run := func(f *fixture, script string) outcome {
		f.config.StateDir = f.TempDir()
		f.reopen()
		result, out := f.run(steps.Command{Script: "echo 'false; echo a' >lib\n" + script})
		if result.Exit.Code < 0 {
			f.Fatalf("%s\ndid not run: %s", script, result.Reason)
		}
		return outcome{result.Exit.Code, bashNoise.ReplaceAllString(out, "")}
	}
	bash, random := newFixture(t, "bash"), rand.New(rand.NewPCG(1, 2))
	wanted, passed := map[string]outcome{}, 0
	for range *scriptCount {
		script := generate(random, 3)
		wanted[script] = run(bash, script)
		if wanted[script].Code == 0 {
			passed++
		}
	}
	if passed < *scriptCount/5 || passed > *scriptCount*4/5 {
		t.Errorf("%d of %d scripts pass, which leaves one verdict hardly tried", passed, *scriptCount)
	}
	eachShell(t, func(f *fixture) {
		for script, want := range wanted {
			if got := run(f, script); got != want {
				f.Errorf("%s\ngave %#v, and under bash %#v", script, got, want)
			}
		}
	})
}
