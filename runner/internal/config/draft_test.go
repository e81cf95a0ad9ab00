package config

import (
	"slices"
	"strings"
	"testing"

	"agent-runner/platform"
	"agent-runner/steps"
)

func TestSetKeepsTheRest(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "history = \"abc\"\n",
		"# a\nhistory  = 'old' # b\n[iso]":   "# a\nhistory  = \"abc\" # b\n[iso]",
		"\ufeff\"History\" = \"\"\r\n":       "\ufeff\"History\" = \"abc\"\r\n",
		"\ufeff[iso]\r\nhistory = 'x'\r\n":   "\ufeffhistory = \"abc\"\r\n\r\n[iso]\r\nhistory = 'x'\r\n",
		"# history = 'x'\ny = '''\n[a]\n'''": "history = \"abc\"\n# history = 'x'\ny = '''\n[a]\n'''",
	} {
		if got := string(Set([]byte(text), "history", "abc")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAddAgentsKeepsTheRest(t *testing.T) {
	agents := []steps.Agent{{Name: "Hermes", Host: "debby", OS: platform.MacOS}, {Name: "Žan"}}
	for _, text := range []string{"", fullProject, crlf(fullProject) + "# the end"} {
		got := string(AddAgents([]byte(text), agents))
		if !strings.HasPrefix(got, text) || !slices.Equal(parse(t, got).Roster, append(parse(t, text).Roster, agents...)) {
			t.Errorf("got %q", got)
		}
		if pairs := strings.Count(got, "\r\n"); pairs > 0 && pairs != strings.Count(got, "\n") {
			t.Errorf("mixed line ends in %q", got)
		}
		if got := string(AddAgents([]byte(text), nil)); got != text {
			t.Errorf("adding nobody gave %q", got)
		}
	}
}
