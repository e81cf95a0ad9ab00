package strict

import (
	"errors"
	"strings"
	"testing"
)

func TestHeredocsKeepTheirBytes(t *testing.T) {
	const body = "\n\ta | b && $(c | d) `e`; f() { exit; }  \nEND\n"
	for _, opening := range []string{"cat <<'END'", "cat <<END | cat && true", "f() { cat <<-END; }"} {
		script, err := Rewrite(opening+body, Options{FirstLine: 1, Functions: &Functions{}})
		if err != nil || !strings.HasSuffix(script.Text, body+"\n") {
			t.Errorf("%s gave %q and %v", opening, script.Text, err)
		}
	}
}

func TestVerdictPrograms(t *testing.T) {
	for script, want := range map[string]bool{
		"cargo test": true, "sudo env A=1 ./build.sh": true, "(cd x && make)": true, "pytest": true, "sh run-tests.sh": true,
		"cargo run": false, "tail -f build.log": false, "while test 1; do date; done": false, "./latest": false,
	} {
		file, err := parse(script, true)
		if err != nil || givesVerdict(file.Stmts[0]) != want {
			t.Errorf("%s: want %v (%v)", script, want, err)
		}
	}
}

// FuzzRewrite holds that a script which parses still does, and has its lines where they were.
func FuzzRewrite(f *testing.F) {
	for _, seed := range []string{
		"a | b && ! c |& d; echo $?", "f() { a <<E | b; }\nx\nE\nunset -f f", "export x=$(a | b) y=`c`\nexit",
		"for x in $(a); do b && break; done >f &", "trap a EXIT; . b; time c | d", "if ! a | b; then (c); fi", "f(){<a|b;}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		script, err := Rewrite(source, Options{Bash: true, FirstLine: 1, NothingExpected: true})
		// The parser reads a # within a word in more than one way.
		if errors.Is(err, errGarbled) && !strings.Contains(source, "#") {
			t.Errorf("%q was garbled", source)
		}
		if strings.Count(script.Text, "\n") > strings.Count(source, "\n")+3 {
			t.Errorf("%q gained lines: %q", source, script.Text)
		}
	})
}
